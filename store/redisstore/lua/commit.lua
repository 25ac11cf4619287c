-- Applies a batch exactly once, however often it is sent. Redis does not roll back a script's writes after an
-- error, so every check precedes the first write to a table.

local meta, tables, log, writers = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local process_id, slot_index, batch_number, timestamp, lifetime, mark, resent, claimed = cmsgpack.unpack(ARGV[1])
local packed_changes = ARGV[2]
local version, new_version, has_waiters, checks, plan = cmsgpack.unpack(ARGV[3])
local packed_first_rows = ARGV[4]

-- The size of a commit's two log entries, excluding the changes.
local LOG_OVERHEAD_BYTES = 96
-- The log is trimmed each time it has grown by this many bytes.
local LOG_TRIM_BYTES = 32 * 1024

local now, slot = get_time_ms(), process_id .. slot_index
local metadata = call('HMGET', meta, 'version', 'seq', 'bytes', 'turns', 'destroying', 'mark')
local actual_version = metadata[1] or '0'

-- Stores the batch's result in its writer slot. This is also the write that WAIT requires, even if the batch
-- changes no row.
local function record_result(status, detail)
  if call('HSET', writers, slot, cmsgpack.pack(now + 2 * lifetime, batch_number, status, detail)) == 1 then
    remove_expired_slots(writers, 4, now)
  end
end

-- positions holds the log's seq and mark before the batch, and the new mark or "0" if nothing changed.
local function pack_reply(status, detail, positions)
  return cmsgpack.pack(status, now, detail, status == DONE and execute_plan(tables, plan) or false, positions or {})
end

-- Records the rejection of a resent batch, so that an earlier attempt that is still in transit cannot write
-- after the caller was told that nothing was written.
local function reject_batch(status, detail)
  if resent and metadata[1] then record_result(status, detail) end
  return pack_reply(status, detail)
end

local _, last_number, last_status, last_detail = cmsgpack.unpack(call('HGET', writers, slot) or '')
if last_number == batch_number and last_status ~= CLAIMED then
  record_result(last_status, last_detail)
  return pack_reply(last_status, last_detail)
end
if (last_number or 0) > batch_number or math.abs(now - timestamp) > lifetime then return pack_reply(EXPIRED, false) end
if actual_version ~= version or (actual_version == '0' and new_version == '0') then
  return reject_batch(WRONG_VERSION, actual_version)
end
if metadata[5] then return pack_reply(DESTROYING, metadata[5]) end

-- Destroying a shard deletes its writer slots, so creating one takes two requests. The second requires the
-- claim that the first recorded, and therefore cannot recreate the shard after it has been destroyed.
if actual_version == '0' then
  if not claimed then
    record_result(CLAIMED, false)
    call('PEXPIRE', writers, 2 * lifetime)
    return pack_reply(CLAIMED, false)
  end
  if last_number ~= batch_number then return pack_reply(UNCLAIMED, false) end
end

local changes, rejected = cmsgpack.unpack(packed_changes), {}
for _, check in ipairs(checks) do compare_table(check, rejected) end
if rejected[0] then return reject_batch(CONFLICT, false) end
if metadata[4] or (has_waiters and next(rejected)) then
  apply_reservations(meta, metadata[4], process_id, cmsgpack.unpack(packed_first_rows), changes, rejected, now)
end

local rejected_groups = {}
for group in pairs(rejected) do rejected_groups[#rejected_groups + 1] = group end

local changed = new_version ~= '0'
for table_index, change in ipairs(changes) do
  if write_table(tables, change, checks[table_index], rejected) then changed = true end
end

if changed then
  if actual_version == '0' then
    call('HSET', meta, 'born', mark)
    call('PERSIST', writers)
  end
  if new_version ~= '0' then version = new_version end
  local seq, bytes_before = (metadata[2] or 0) + 1, tonumber(metadata[3] or 0)
  local bytes = bytes_before + #packed_changes + LOG_OVERHEAD_BYTES
  local id_prefix = string.format('%d-', seq)
  call('XADD', log, id_prefix .. '0', 'c', packed_changes, 'r', cmsgpack.pack(rejected_groups))
  call('XADD', log, id_prefix .. mark, 'v', version, 'b', bytes, 't', now)
  call('HSET', meta, 'version', version, 'seq', string.format('%d', seq), 'mark', mark, 'bytes', bytes)
  if bytes % LOG_TRIM_BYTES < bytes - bytes_before then trim_log(log, seq, bytes, now) end
end

record_result(DONE, rejected_groups)
return pack_reply(DONE, rejected_groups, actual_version ~= '0' and {metadata[2], metadata[6], changed and mark or '0'})

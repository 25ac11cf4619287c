-- Removes the commits up to ARGV[1] from a shard's log, and its reservations, which contain row keys. The log
-- is recreated, because XTRIM only flags the entries of a partly trimmed stream node and retains their bytes.

local meta, log = KEYS[1], KEYS[3]
local now = get_time_ms()

local metadata = call('HMGET', meta, 'version', 'seq', 'bytes', 'destroying')
if metadata[4] then return cmsgpack.pack(DESTROYING, now, metadata[4]) end
if not metadata[1] then return cmsgpack.pack(WRONG_VERSION, now, '0') end

local seq, bytes = tonumber(metadata[2]), tonumber(metadata[3])
local last_removed = math.min(math.max(tonumber(ARGV[1]), 1), seq)
-- Copying blocks the server, so at most LOG_BUSY_BYTES of later commits are retained.
while last_removed < seq and bytes - read_marker(log, last_removed)[4] > LOG_BUSY_BYTES do
  last_removed = math.ceil((last_removed + seq) / 2)
end

local retained = call('XRANGE', log, string.format('%d-1', last_removed), '+')
call('UNLINK', log)
for _, entry in ipairs(retained) do call('XADD', log, entry[1], unpack(entry[2])) end
call('HDEL', meta, 'turns')
return cmsgpack.pack(DONE, now)

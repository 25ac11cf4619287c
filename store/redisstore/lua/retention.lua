-- Bounds the size of a shard's log and of its writer slots.

local LOG_MAX_BYTES = 128 * 1024 * 1024
-- Above this size, the log retains only commits younger than LOG_FRESH_MS, which followers may be about to
-- fetch.
local LOG_BUSY_BYTES = 4 * 1024 * 1024
local LOG_FRESH_MS = 2000
-- Above this size, the log retains only commits younger than LOG_RECENT_MS, so that an idle shard stays small.
local LOG_IDLE_BYTES = 16 * 1024
local LOG_RECENT_MS = 5 * 60 * 1000

-- Returns the fields and values of the first marker at or after commit seq.
local function read_marker(log, seq)
  return call('XRANGE', log, string.format('%d-1', seq), '+', 'COUNT', 1)[1][2]
end

-- Commit SEQ has two entries: SEQ-0 holds its changes, and the marker SEQ-MARK holds the version, the
-- cumulative log size and the time. The marker of the last trimmed commit is retained for followers at that
-- position.
local function trim_log(log, seq, bytes, now)
  local first = seq - math.floor(call('XLEN', log) / 2) + 1
  local low, high = first, seq
  while low < high do
    local middle = math.floor((low + high) / 2)
    local marker = read_marker(log, middle)
    local bytes_since, age = bytes - marker[4], now - marker[6]
    local retained_bytes = age > LOG_RECENT_MS and LOG_IDLE_BYTES or age > LOG_FRESH_MS and LOG_BUSY_BYTES or LOG_MAX_BYTES
    if bytes_since > retained_bytes then
      low = middle + 1
    else
      high = middle
    end
  end
  if low > first then call('XTRIM', log, 'MINID', string.format('%d-1', low - 1)) end
end

-- Samples sample_size writer slots, and deletes those whose requests would all be rejected as expired.
local function remove_expired_slots(writers, sample_size, now)
  local slots = call('HRANDFIELD', writers, sample_size, 'WITHVALUES')
  for i = 1, #slots, 2 do
    local expires_at = cmsgpack.unpack(slots[i + 1])
    if expires_at < now then call('HDEL', writers, slots[i]) end
  end
end

-- Returns the log position, the next cursor and one page of a table's keys and values, or nil if the shard
-- does not exist.

local meta, rows = KEYS[1], KEYS[2]
local hash_cursor, limit = ARGV[1], tonumber(ARGV[2])
local ROWS_PER_HSCAN, MAX_BYTES = 100, 1024 * 1024

local metadata = call('HMGET', meta, 'version', 'seq', 'mark')
if not metadata[1] then return false end

local fields, field_count, bytes = {}, 0, 0
for _ = 1, math.ceil(limit / ROWS_PER_HSCAN) do
  local page = call('HSCAN', rows, hash_cursor, 'COUNT', math.min(ROWS_PER_HSCAN, limit - field_count / 2))
  hash_cursor = page[1]
  for _, text in ipairs(page[2]) do
    field_count, bytes = field_count + 1, bytes + #text
    fields[field_count] = text
  end
  if hash_cursor == '0' or field_count >= 2 * limit or bytes >= MAX_BYTES then break end
end
return cmsgpack.pack(metadata[2], metadata[3], hash_cursor, fields)

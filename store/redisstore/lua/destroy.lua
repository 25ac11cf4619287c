-- Runs one step of destroying a shard. A call with an empty creation_mark only returns the shard's creation
-- mark. Later calls pass that mark, so a delayed call cannot affect a recreated shard. Each call deletes the
-- tables that the previous call returned.

local meta, tables, log, writers, absent = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local version, creation_mark = ARGV[1], ARGV[2]
local FIRST_TABLE_KEY, FIRST_TABLE_NAME, TABLES_PER_STEP = 6, 3, 100

local now = get_time_ms()
local metadata = call('HMGET', meta, 'version', 'destroying', 'born')

local function pack_reply(next_tables)
  -- Perform a write, because WAIT confirms nothing after a script that wrote nothing.
  call('HSET', absent, 'written', 1)
  call('UNLINK', absent)
  return cmsgpack.pack(DONE, now, next_tables)
end

if creation_mark ~= '' and metadata[3] ~= creation_mark then return pack_reply({}) end
if (metadata[1] or metadata[2]) ~= version then return cmsgpack.pack(WRONG_VERSION, now, metadata[1] or '0') end
if creation_mark == '' then return cmsgpack.pack(CLAIMED, now, metadata[3]) end

if metadata[1] then
  call('HSET', meta, 'destroying', version)
  call('HDEL', meta, 'version')
  call('UNLINK', log)
end
if #ARGV >= FIRST_TABLE_NAME then
  call('UNLINK', unpack(KEYS, FIRST_TABLE_KEY))
  call('HDEL', tables, unpack(ARGV, FIRST_TABLE_NAME))
end

local next_tables = call('HRANDFIELD', tables, TABLES_PER_STEP)
if #next_tables == 0 then call('UNLINK', meta, writers) end
return pack_reply(next_tables)

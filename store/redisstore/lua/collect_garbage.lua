-- Trims the log and removes the expired writer slots of an idle shard.

local meta, log, writers = KEYS[1], KEYS[3], KEYS[4]
local now = get_time_ms()

local metadata = call('HMGET', meta, 'version', 'seq', 'bytes')
if metadata[1] then trim_log(log, tonumber(metadata[2]), tonumber(metadata[3]), now) end
remove_expired_slots(writers, 256, now)
return DONE

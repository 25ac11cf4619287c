-- Definitions that are prepended to every script.

local call = redis.call

-- unpack fails at about 8,000 values.
local MAX_UNPACK_COUNT = 3000

-- Returns the value of each field in hash, or false for a missing field.
local function get_fields(hash, fields)
  if #fields == 0 then return {} end
  local values = call('HMGET', hash, unpack(fields, 1, math.min(MAX_UNPACK_COUNT, #fields)))
  for first = MAX_UNPACK_COUNT + 1, #fields, MAX_UNPACK_COUNT do
    local chunk = call('HMGET', hash, unpack(fields, first, math.min(first + MAX_UNPACK_COUNT - 1, #fields)))
    for i = 1, #chunk do values[first + i - 1] = chunk[i] end
  end
  return values
end

local function get_time_ms()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Status codes, the first value of a reply. They must match the list in scripts.go.
local DONE, WRONG_VERSION, CONFLICT, EXPIRED, CLAIMED, UNCLAIMED, DESTROYING = 0, 1, 2, 3, 4, 5, 6

-- Values of a shard's tables hash. The sorted set of a narrow table contains its complete values.
local NARROW, WIDE = 'narrow', 'wide'

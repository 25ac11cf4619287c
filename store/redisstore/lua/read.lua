-- Executes a query plan against one state of a shard.

local meta, tables = KEYS[1], KEYS[2]
local version, needs_clock, on_replica, plan = cmsgpack.unpack(ARGV[1])

local actual_version = call('HGET', meta, 'version') or '0'
if actual_version ~= version then return cmsgpack.pack(WRONG_VERSION, 0, actual_version) end

-- A replica does not know that its slot is migrating, and would read only the keys that remain. Verify that
-- every declared key of a non-empty table exists.
if on_replica then
  if call('EXISTS', tables) == 0 then return cmsgpack.pack(WRONG_VERSION, 0, '0') end
  for i, table_plan in ipairs(plan) do
    local first, last = table_plan[2], plan[i + 1] and plan[i + 1][2] - 1 or #KEYS
    if call('HEXISTS', tables, table_plan[1]) == 1 and call('EXISTS', unpack(KEYS, first, last)) <= last - first then
      return cmsgpack.pack(WRONG_VERSION, 0, '0')
    end
  end
end

local now = 0
if needs_clock then
  local time = call('TIME')
  now = time[1] * 1000000 + time[2]
end
return cmsgpack.pack(DONE, now, execute_plan(tables, plan))

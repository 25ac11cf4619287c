-- Compares and writes one table's part of a batch. batch.go defines a change and a check, and arguments.go
-- defines their parts. Unless a group is rejected, values are passed to Redis without being copied into a Lua
-- table.

local unpack_values = cmsgpack.unpack

-- Adds to rejected each group that expects a value other than the stored one.
local function compare_table(check, rejected)
  local rows, keys, expected_values = KEYS[check[1]], check[2], check[3]
  for part = 1, #keys, 2 do
    local actual = call('HMGET', rows, unpack_values(keys[part]))
    local expected, groups = {unpack_values(expected_values[part])}, nil
    for i = 1, #expected do
      if actual[i] ~= expected[i] then
        groups = groups or {unpack_values(keys[part + 1])}
        rejected[groups[i]] = true
      end
    end
  end
end

-- Returns the values of a part, except those of rejected groups.
local function unpack_accepted(parts, part, rejected)
  if not next(rejected) then return unpack_values(parts[part]) end
  local values, groups, retained = {unpack_values(parts[part])}, {unpack_values(parts[part + 1])}, {}
  local values_per_row = #values / #groups
  for i = 1, #values do
    if not rejected[groups[math.ceil(i / values_per_row)]] then retained[#retained + 1] = values[i] end
  end
  return unpack(retained)
end

local function call_unless_empty(command, key, first, ...)
  return first and call(command, key, first, ...)
end

-- Runs command for each part, and returns whether any part had accepted values.
local function write_parts(command, key, parts, rejected)
  local wrote = false
  for part = 1, #parts, 2 do
    if call_unless_empty(command, key, unpack_accepted(parts, part, rejected)) then wrote = true end
  end
  return wrote
end

-- Updates the ties set so that it holds exactly the tie prefixes of the remaining rows.
local function update_ties(order, ties, tie_len, added, removed, rejected)
  local seen, total = {}, call('ZCARD', order)
  for part = 1, #added, 2 do
    local values, added_ties = {unpack_accepted(added, part, rejected)}, {}
    for i = 2, #values, 2 do
      local tie = sub(values[i], 1, tie_len)
      if not seen[tie] then
        seen[tie] = true
        added_ties[#added_ties + 1] = '0'
        added_ties[#added_ties + 1] = tie
      end
    end
    call_unless_empty('ZADD', ties, unpack(added_ties))
  end
  for part = 1, #removed, 2 do
    local removed_ties = {}
    for _, element in ipairs({unpack_accepted(removed, part, rejected)}) do
      local tie = sub(element, 1, tie_len)
      if not seen[tie] then
        seen[tie] = true
        local _, successor = count_before(order, total, tie)
        if not successor or sub(successor, 1, tie_len) ~= tie then removed_ties[#removed_ties + 1] = tie end
      end
    end
    call_unless_empty('ZREM', ties, unpack(removed_ties))
  end
end

-- Applies change to its table, and returns whether it contained any accepted write.
local function write_table(tables, change, check, rejected)
  local name, drop, stored, deleted = unpack(change)
  local key_index, _, _, removed, added, wide, tie_len = unpack(check)
  local rows, order, ties = KEYS[key_index], KEYS[key_index + 1], KEYS[key_index + 2]

  local has_stored = write_parts('HSET', rows, stored, rejected)
  if has_stored then call(wide and 'HSET' or 'HSETNX', tables, name, wide and WIDE or NARROW) end
  local has_deleted = write_parts('HDEL', rows, deleted, rejected)
  write_parts('ZREM', order, removed, rejected)
  write_parts('ZADD', order, added, rejected)
  if drop or (has_deleted and call('EXISTS', rows) == 0) then
    call('UNLINK', rows, order, ties)
    call('HDEL', tables, name)
  elseif tie_len and #added + #removed > 0 then
    update_ties(order, ties, tie_len, added, removed, rejected)
  end
  return drop or has_stored or has_deleted
end

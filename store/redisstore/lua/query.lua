-- Executes a query plan. plan.go encodes the plan and decodes the results.

local SEEK_KEY, SEEK_SORT_KEY, SEEK_END = 1, 2, 4
local byte, sub = string.byte, string.sub

-- Compares a and b bytewise. Lua's < operator depends on the server's locale.
local function sorts_before(a, b)
  for i = 1, math.min(#a, #b) do
    local x, y = byte(a, i), byte(b, i)
    if x ~= y then return x < y end
  end
  return #a < #b
end

-- Returns the number of elements that sort before sort_key, which may be any bytes, and the first element that
-- does not. Scores never contradict the byte order, so ZLEXCOUNT is correct in practice. Redis guarantees that
-- only for equal scores, so its result only selects the first two probes of a binary search.
local function count_before(order, total, sort_key)
  if total == 0 then return 0 end
  local low, high, successor = 0, total, nil
  local probe = math.max(call('ZLEXCOUNT', order, '-', '(' .. sort_key) - 1, 0)
  while low < high do
    local pair = call('ZRANGE', order, probe, probe + 1)
    -- The set is shorter than its table only after corruption, but an infinite loop would block the server.
    if #pair == 0 then high = probe end
    for i = 1, #pair do
      if not sorts_before(pair[i], sort_key) then
        high, successor = probe + i - 1, pair[i]
        break
      end
      low = probe + i
    end
    probe = math.floor((low + high) / 2)
  end
  return low, successor
end

local function query_table(tables, name, key_index, order_len, tie_len, distinct, keys, seeks)
  local rows, order, ties = KEYS[key_index], KEYS[key_index + 1], KEYS[key_index + 2]
  local values = get_fields(rows, keys)
  local total = #seeks > 0 and call('HLEN', rows) or 0
  local width

  local function read_window(position, sort_key, from, count, needs_ahead)
    local first = math.min(math.max(position + from, 0), total)
    local last = math.min(position + from + count, total) - 1
    local elements, full_values, ahead = {}, {}, 0
    if first <= last then
      elements = call('ZRANGE', order, first, last)
      width = width or call('HGET', tables, name)
      if width ~= NARROW then
        local row_keys = {}
        for i = 1, #elements do row_keys[i] = sub(elements[i], order_len + 1) end
        full_values = get_fields(rows, row_keys)
      end
    end
    if count ~= 0 then sort_key = elements[1] end
    if needs_ahead and sort_key then
      local tie = sub(sort_key, 1, tie_len)
      ahead = distinct and call('ZLEXCOUNT', ties, '-', '(' .. tie) or count_before(order, total, tie)
    end
    return {ahead, elements, full_values}
  end

  local results, result_count = {}, 0
  for i = 1, #seeks, 3 do
    -- target is an index into keys for SEEK_KEY, and a sort key for SEEK_SORT_KEY.
    local seek, target, position = seeks[i], seeks[i + 1], 0
    local sort_key = target
    if seek == SEEK_SORT_KEY then
      -- Only a sort key that includes a row key can be an element of the set.
      position = #sort_key > order_len and call('ZRANK', order, sort_key) or count_before(order, total, sort_key)
    elseif seek == SEEK_KEY then
      local value = values[target]
      if value then
        sort_key = (#value == order_len and value or sub(value, 1, order_len)) .. keys[target]
        position = call('ZRANK', order, sort_key)
      else
        position = -1
      end
    elseif seek == SEEK_END then
      position = total
    end
    result_count = result_count + 1
    results[result_count] = position
    if seeks[i + 2] and position >= 0 then
      result_count = result_count + 1
      results[result_count] = read_window(position, sort_key, unpack(seeks[i + 2]))
    end
  end
  return {values, total, results}
end

local function execute_plan(tables, plan)
  local results = {}
  for i = 1, #plan do results[i] = query_table(tables, unpack(plan[i])) end
  return results
end

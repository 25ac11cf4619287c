-- Reserves a contended row for the process that has waited longest. A reservation is {process ID, start of the
-- wait, expiry}. The meta field "turns" stores the reservations by row.

local RESERVATION_MIN_MS, RESERVATION_MAX_MS = 20, 1000
-- The limit on a shard's reservation count rises by one for each millisecond that a group has waited.
local BASE_RESERVATION_LIMIT, MAX_RESERVATION_LIMIT = 64, 1024

-- Rejects each group whose first row is reserved by another process that has waited longer, releases the
-- reservations that this batch uses, and reserves the first row of each rejected group that has waited
-- longest. first_rows holds a table index, a key and a wait time for each group.
local function apply_reservations(meta, packed, process_id, first_rows, changes, rejected, now)
  local reservations, count = {}, 0
  for row, reservation in pairs(packed and cmsgpack.unpack(packed) or {}) do
    if reservation[3] > now and reservation[3] <= now + RESERVATION_MAX_MS then
      reservations[row], count = reservation, count + 1
    end
  end

  for group = 1, #first_rows / 3 do
    local change, waited_ms = changes[first_rows[3 * group - 2]], first_rows[3 * group]
    if change then
      local row = #change[1] .. ':' .. change[1] .. first_rows[3 * group - 1]
      local reservation = reservations[row]
      if reservation and reservation[1] ~= process_id and (waited_ms == 0 or reservation[2] <= now - waited_ms) then
        rejected[group] = true
      elseif not rejected[group] then
        if reservation then reservations[row], count = nil, count - 1 end
      elseif waited_ms > 0 and (reservation or count < math.min(BASE_RESERVATION_LIMIT + waited_ms, MAX_RESERVATION_LIMIT)) then
        if not reservation then count = count + 1 end
        reservations[row] = {process_id, now - waited_ms, now + math.min(RESERVATION_MIN_MS + 2 * waited_ms, RESERVATION_MAX_MS)}
      end
    end
  end

  if count > 0 then
    call('HSET', meta, 'turns', cmsgpack.pack(reservations))
  elseif packed then
    call('HDEL', meta, 'turns')
  end
end

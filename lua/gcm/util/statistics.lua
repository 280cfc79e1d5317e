-- Statistics over runs or iterations. They assume no distribution: timings are rarely normal.
local memo = require "gcm.util.memo"

local statistics = {}

---How many values at each end lie outside the median's 95 % confidence interval.
---@type table<integer, integer>
local OUTSIDE_INTERVAL = memo(function(n)
  local log_term, tail = -n * math.log(2), 0
  for below = 0, n // 2 do
    tail = tail + math.exp(log_term)
    if tail > 0.025 then
      return math.max(below - 1, 0)
    end
    log_term = log_term + math.log((n - below) / (below + 1))
  end
  return 0
end)

---Reorders a part of a list so that the value at `place` is the one that sorting would put there, with
---none greater before it and none smaller after it. This is Hoare's selection.
---@param values number[]
---@param place integer
---@param first integer
---@param last integer
local function select_place(values, place, first, last)
  while first < last do
    local pivot, left, right = values[(first + last) // 2], first, last
    repeat
      while values[left] < pivot do
        left = left + 1
      end
      while pivot < values[right] do
        right = right - 1
      end
      if left <= right then
        values[left], values[right] = values[right], values[left]
        left, right = left + 1, right - 1
      end
    until left > right
    first = right < place and left or first
    last = place < left and right or last
  end
end

---The median and its 95 % confidence interval, which is the whole range for fewer than nine values.
---@param values number[] at least one; sorted in place
---@param in_any_order? boolean they need not end up sorted, which is much faster for many
---@return gcm.Spread
function statistics.spread(values, in_any_order)
  local n = #values
  local cut = OUTSIDE_INTERVAL[n]
  if in_any_order and n > 100 then
    select_place(values, 1 + cut, 1, n)
    select_place(values, n - cut, 2 + cut, n)
    select_place(values, n // 2, 2 + cut, n - cut - 1)
    select_place(values, n // 2 + 1, n // 2 + 1, n - cut - 1)
  else
    table.sort(values)
  end
  local lower, upper = values[(n + 1) // 2], values[n // 2 + 1]
  local median = lower == upper and lower or lower + (upper - lower) / 2
  return { median = math.tointeger(median) or median, low = values[1 + cut], high = values[n - cut], n = n }
end

---@param values number[] in the order of time
---@return number deviation the standard one
---@return number correlation of each value with the next
function statistics.serial(values)
  local mean = 0
  for _, value in ipairs(values) do
    mean = mean + value / #values
  end
  local squares, products = 0, 0
  for index, value in ipairs(values) do
    squares = squares + (value - mean) ^ 2
    products = products + (value - mean) * ((values[index + 1] or mean) - mean)
  end
  if squares == 0 then
    return 0, 0
  end
  return math.sqrt(squares / (#values - 1)), products / squares
end

return statistics

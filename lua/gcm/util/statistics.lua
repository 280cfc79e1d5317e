-- Statistics over runs or iterations. They assume no distribution: timings are rarely normal.
local statistics = {}

---How many values at each end lie outside the median's 95 % confidence interval.
---@param n integer
---@return integer
local function outside_interval(n)
  local log_term, tail = -n * math.log(2), 0
  for below = 0, n // 2 do
    tail = tail + math.exp(log_term)
    if tail > 0.025 then
      return math.max(below - 1, 0)
    end
    log_term = log_term + math.log((n - below) / (below + 1))
  end
  return 0
end

---The median and its 95 % confidence interval, which is the whole range for fewer than nine values.
---@param values number[] at least one; sorted in place
---@return gcm.Spread
function statistics.spread(values)
  table.sort(values)
  local n = #values
  local cut = outside_interval(n)
  local lower, upper = values[(n + 1) // 2], values[n // 2 + 1]
  local median = lower == upper and lower or lower + (upper - lower) / 2
  return { median = math.tointeger(median) or median, low = values[1 + cut], high = values[n - cut], n = n }
end

return statistics

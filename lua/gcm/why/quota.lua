-- How much of a wait for a CPU was the doing of a cgroup's quota. The kernel adds to throttled_time
-- when it lets the threads run again, so a rise between two readings dates the end of a throttling.

---@class gcm.why.QuotaSeries
---@field pid? integer
---@field last gcm.why.QuotaReading
---@field ran_after integer a time after which the cgroup is known to have used a CPU
---@field rises {from: integer, to: integer, length: integer}[] the latest, oldest first

---@alias gcm.why.QuotaReading {time: integer, throttled: integer, usage?: integer, periods?: integer}

---@class gcm.why.Quota
---@field package series table<string, gcm.why.QuotaSeries>
local Quota = {}
Quota.__index = Quota

local KEPT_RISES = 4096

---throttled_time is a sum over CPUs, which are all let go at once. A throttling cannot have begun
---before the cgroup last ran, nor outlast its period; the fewest CPUs that explain it are assumed.
---@param series gcm.why.QuotaSeries
---@param reading gcm.why.QuotaReading
---@param period integer?
---@return integer ns of wall time
local function length_of_rise(series, reading, period)
  local last = series.last
  local amount, longest = reading.throttled - last.throttled, reading.time - series.ran_after
  local periods = reading.periods and last.periods and reading.periods - last.periods or 0
  if period and periods > 0 then
    longest = math.min(longest, periods * period)
  end
  return amount // math.ceil(amount / math.max(longest, 1))
end

---@param series gcm.why.QuotaSeries
---@param reading gcm.why.QuotaReading
---@param period integer?
local function add_reading(series, reading, period)
  local last = series.last
  if reading.throttled > last.throttled then
    local length = length_of_rise(series, reading, period)
    table.insert(series.rises, { from = last.time, to = reading.time, length = length })
    if #series.rises == 2 * KEPT_RISES then
      series.rises = table.move(series.rises, KEPT_RISES + 1, 2 * KEPT_RISES, 1, {})
    end
  end
  if reading.throttled > last.throttled or reading.usage ~= last.usage then
    series.ran_after = last.time
  end
  series.last = reading
end

---@param m gcm.Metric
---@return gcm.why.Quota
function Quota.follow(m)
  local self = setmetatable({ series = {} }, Quota)
  m:on("cgroup.cpu", function(e)
    local key, throttled = e.cgroup or "", e.throttled_time
    if not throttled or not e.time then
      return
    end
    local reading = { time = e.time, throttled = throttled, usage = e.usage, periods = e.throttled_periods }
    -- The first throttling may have been under way for a while.
    local series = self.series[key] or { last = reading, ran_after = e.time - (e.period or 0), rises = {} }
    self.series[key] = series
    series.pid = e.pid
    add_reading(series, reading, e.period)
  end)
  return self
end

---@param series gcm.why.QuotaSeries
---@param from integer
---@param to integer
---@return integer
local function throttled_between(series, from, to)
  local amount = 0
  for i = #series.rises, 1, -1 do
    local rise = series.rises[i]
    if rise.to <= from then
      break
    end
    local overlap = math.min(to, rise.to) - math.max(from, rise.from - rise.length)
    amount = amount + math.max(0, math.min(rise.length, overlap))
  end
  return amount
end

---The most wall time between two times for which a process can have been throttled. A series names
---just one process of its cgroup, so a process that none names may be in any.
---@param pid integer?
---@param from integer
---@param to integer
---@return integer
function Quota:throttled(pid, from, to)
  local own, any = nil, 0
  for _, series in pairs(self.series) do
    local amount = throttled_between(series, from, to)
    any = math.max(any, amount)
    if pid and series.pid == pid then
      own = math.max(own or 0, amount)
    end
  end
  return own or any
end

return Quota

-- How much of a wait for a CPU was the doing of a cgroup's quota. The kernel adds to throttled_time
-- when it lets the threads run again, so a rise between two readings dates the end of a throttling.

---@class gcm.why.QuotaSeries
---@field pid? integer
---@field last gcm.why.QuotaReading
---@field ran_after integer a time after which the cgroup is known to have used a CPU
---@field cpus? integer that the process may use
---@field rises gcm.why.Rise[] the latest, oldest first

---@class gcm.why.Rise
---@field from integer the reading before it
---@field to integer
---@field amount integer summed over CPUs
---@field longest integer the most wall time that it can stand for
---@field lengths table<integer, integer> the wall time, by the process that has been asked about

---@alias gcm.why.QuotaReading {time: integer, throttled: integer, usage?: integer, periods?: integer}

---@class gcm.why.Quota
---@field package m gcm.Metric
---@field package series table<string, gcm.why.QuotaSeries>
local Quota = {}
Quota.__index = Quota

local KEPT_RISES = 4096

---A throttling cannot have begun before the cgroup last ran, nor outlast its period.
---@param series gcm.why.QuotaSeries
---@param reading gcm.why.QuotaReading
---@param period integer?
---@return gcm.why.Rise
local function rise_of(series, reading, period)
  local last = series.last
  local longest = math.max(reading.time - series.ran_after, 1)
  local periods = reading.periods and last.periods and reading.periods - last.periods or 0
  if period and period > 0 and periods > 0 and periods <= longest // period then
    longest = periods * period
  end
  local amount = reading.throttled - last.throttled
  return { from = last.time, to = reading.time, amount = amount, longest = longest, lengths = {} }
end

---@param series gcm.why.QuotaSeries
---@param reading gcm.why.QuotaReading
---@param period integer?
local function add_reading(series, reading, period)
  local last = series.last
  if reading.throttled > last.throttled then
    table.insert(series.rises, rise_of(series, reading, period))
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
  m:states()
  local self = setmetatable({ m = m, series = {} }, Quota)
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
    series.cpus = e.cpus
    add_reading(series, reading, e.period)
  end)
  return self
end

---For how long the process waited on each CPU, the shortest first. Where the trace names no CPUs,
---each thread is taken to have had one of its own, as far as there are any.
---@param states gcm.ThreadState[]
---@param cpus integer?
---@return integer[]
local function waits_by_cpu(states, cpus)
  local by_thread, by_cpu, waits = {}, {}, {}
  for _, state in ipairs(states) do
    if state.state == "runnable" and state.tid and (state.cpu or cpus) then
      local place = state.cpu or -state.tid
      local key = place .. " " .. state.tid
      by_thread[key] = (by_thread[key] or 0) + state.duration
      by_cpu[place] = math.max(by_cpu[place] or 0, by_thread[key])
    end
  end
  for _, wait in pairs(by_cpu) do
    table.insert(waits, wait)
  end
  table.sort(waits)
  return table.move(waits, math.max(1, #waits - (cpus or #waits) + 1), #waits, 1, {})
end

---throttled_time is a sum over CPUs, which are all let go at once. So it is shared among those on
---which the process waited, alike except that none gets more than its wait.
---@param m gcm.Metric
---@param series gcm.why.QuotaSeries
---@param rise gcm.why.Rise
---@param pid integer?
---@return integer ns of wall time
local function length_of(m, series, rise, pid)
  -- Without those waits, the fewest CPUs that explain the sum are assumed.
  local length = rise.amount // math.ceil(rise.amount / rise.longest)
  local states = pid and m:states({ pid = pid }, rise.to - rise.longest, rise.to) or {}
  local waits, left = waits_by_cpu(states, series.cpus), rise.amount
  for index, wait in ipairs(waits) do
    local share = left // (#waits - index + 1)
    if share <= wait then
      return share
    end
    left = left - wait
  end
  return length
end

---@param m gcm.Metric
---@param series gcm.why.QuotaSeries
---@param pid integer?
---@param from integer
---@param to integer
---@return integer
local function throttled_between(m, series, pid, from, to)
  local amount = 0
  for i = #series.rises, 1, -1 do
    local rise = series.rises[i]
    if rise.to <= from then
      break
    elseif rise.from - rise.longest < to then
      local length = rise.lengths[pid or 0] or length_of(m, series, rise, pid)
      rise.lengths[pid or 0] = length
      local overlap = math.min(to, rise.to) - math.max(from, rise.from - length)
      amount = amount + math.max(0, math.min(length, overlap))
    end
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
    local amount = throttled_between(self.m, series, pid, from, to)
    any = math.max(any, amount)
    if pid and series.pid == pid then
      own = math.max(own or 0, amount)
    end
  end
  return own or any
end

return Quota

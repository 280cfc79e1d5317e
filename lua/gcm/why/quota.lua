-- How much of a wait for a CPU was the doing of a cgroup's quota. The kernel adds to throttled_time
-- when it lets the threads run again, so a rise between two readings dates the end of a throttling.

---@class gcm.why.QuotaSeries
---@field pid? integer
---@field time integer of the last reading
---@field throttled integer
---@field rises {from: integer, to: integer, amount: integer}[] the latest, oldest first

---@class gcm.why.Quota
---@field package series table<string, gcm.why.QuotaSeries>
local Quota = {}
Quota.__index = Quota

local KEPT_RISES = 4096

---@param m gcm.Metric
---@return gcm.why.Quota
function Quota.follow(m)
  local self = setmetatable({ series = {} }, Quota)
  m:on("cgroup.cpu", function(e)
    local key, throttled = e.cgroup or "", e.throttled_time
    if not throttled or not e.time then
      return
    end
    local series = self.series[key] or { throttled = throttled, rises = {} }
    if throttled > series.throttled then
      table.insert(series.rises, { from = series.time, to = e.time, amount = throttled - series.throttled })
      if #series.rises == 2 * KEPT_RISES then
        series.rises = table.move(series.rises, KEPT_RISES + 1, 2 * KEPT_RISES, 1, {})
      end
    end
    series.pid, series.time, series.throttled = e.pid, e.time, throttled
    self.series[key] = series
  end)
  return self
end

---@param series gcm.why.QuotaSeries
---@param from integer
---@param to integer
local function rise(series, from, to)
  local amount = 0
  for i = #series.rises, 1, -1 do
    local step = series.rises[i]
    if step.to <= from then
      break
    end
    if step.from < to then
      amount = amount + step.amount
    end
  end
  return amount
end

---The most throttling that can have ended between two times. A series names just one process of
---its cgroup, so a process that none names may be in any.
---@param pid integer?
---@param from integer
---@param to integer
---@return integer
function Quota:throttled(pid, from, to)
  local own, any = nil, 0
  for _, series in pairs(self.series) do
    local amount = rise(series, from, to)
    any = math.max(any, amount)
    if pid and series.pid == pid then
      own = math.max(own or 0, amount)
    end
  end
  return own or any
end

return Quota

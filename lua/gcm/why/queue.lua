-- The pauses that are not reported yet, in their order. An explained one waits for its phases and the next
-- cpu.stat, and any may wait for its share of the CPU time.

---@class gcm.why.Queue
---@field package m gcm.Metric
---@field package cpu_time gcm.why.CpuTime
---@field package report fun(explained: gcm.why.Explained)
---@field package report_brief fun(brief: gcm.why.Brief)
---@field package pending table[]
---@field package first integer
---@field last integer 0 if it is empty
---@field spare gcm.why.Brief[] that have been reported
local Queue = {}
Queue.__index = Queue

local PATIENCE = 1100000000

---@param m gcm.Metric
---@param cpu_time gcm.why.CpuTime
---@param report fun(explained: gcm.why.Explained)
---@param report_brief? fun(brief: gcm.why.Brief)
---@return gcm.why.Queue
function Queue.new(m, cpu_time, report, report_brief)
  local queue = { m = m, cpu_time = cpu_time, report = report, report_brief = report_brief }
  queue.pending, queue.first, queue.last, queue.spare = {}, 1, 0, {}
  return setmetatable(queue, Queue)
end

---Reports those that need not wait, each with the metric's adds booked to it.
---@param now integer? nil settles all
function Queue:settle(now)
  if not now then
    self.cpu_time:share_out()
  end
  local m, pending, spare, unshared = self.m, self.pending, self.spare, self.cpu_time.first
  local place, places_matter = {}, true
  for index = self.first, self.last do
    local oldest = pending[index]
    local pause = oldest.pause
    local is_recent = now and pause and (pause.time or -PATIENCE) + PATIENCE > now
    if is_recent or (pause and oldest.parts or oldest) == unshared then
      self.first = index
      return
    end
    pending[index] = nil
    if places_matter then
      local placed = pause or oldest
      place.time, place.pid, place.tid = placed.start, placed.pid, placed.tid
      places_matter = m:at(place)
    end
    if pause then
      self.report(oldest)
    else
      self.report_brief(oldest)
      spare[#spare + 1] = oldest
    end
  end
  self.first, self.last = 1, 0
end

---@param newest gcm.why.Explained|gcm.why.Brief
---@param now integer
function Queue:add(newest, now)
  local pending, last = self.pending, self.last + 1
  pending[last], self.last = newest, last
  if pending[self.first] ~= self.cpu_time.first then
    self:settle(now)
  end
end

return Queue

-- Follows how much of a heap is live. Only a collection of the old generation can tell, and under G1
-- or CMS only the collections after it: so the live size is the lowest that the heap gets between one
-- such collection and the next.
local Series = require "gcm.diagnose.series"

---@class gcm.LiveSize
---@field series gcm.Series
---@field young gcm.Series what young collections left, garbage in the old generation included
---@field package time? integer of the latest such collection
---@field package lowest? integer since then
---@field package settling? boolean the heap may still be falling after it
local LiveSize = {}
LiveSize.__index = LiveSize

local add_point = Series.add

---@return gcm.LiveSize
function LiveSize.new()
  return setmetatable({ series = Series.new(), young = Series.new() }, LiveSize)
end

---@return integer? bytes
function LiveSize:close()
  local bytes = self.lowest
  if bytes and self.time then
    add_point(self.series, self.time, bytes)
  end
  self.lowest, self.settling = nil, nil
  return bytes
end

---@param start integer?
---@param after integer? what a young collection left
function LiveSize:add_young(start, after)
  if not after then
    return
  end
  if start then
    add_point(self.young, start, after)
  end
  local lowest = self.lowest
  if lowest and after >= lowest then
    self.settling = false
  elseif lowest or self.settling then
    self.lowest = after
  end
end

---@param start integer?
---@param after integer? what a collection of the old generation left
---@param old_only boolean?
---@param pause integer?
---@return boolean counts false if the cycle was given up before it had marked anything
---@return integer? bytes the live size after the one before it, which is final now
function LiveSize:add_old(start, after, old_only, pause)
  if old_only and not pause then
    return false
  end
  local bytes = self:close()
  self.time = start
  if old_only then
    self.settling = true
  else
    self.lowest = after
  end
  return true, bytes
end

---At the end of the trace, or of an interval. A heap that may still be falling gives no size yet.
---@return integer? bytes
function LiveSize:finish()
  if self.settling then
    return nil
  end
  return self:close()
end

---@param before? integer leave out what came after this time
---@return gcm.Trend?
function LiveSize:trend(before)
  return self.series:trend(before, self.young.times[1])
end

---Where the old generation is seldom collected, a heap that hardly changes, garbage and all, still shows
---that the live size is level.
---@return gcm.Trend?
function LiveSize:level_trend()
  local trend = self.young:trend()
  if not trend or trend.points < 4 or math.abs(trend.last - trend.first) > 0.03 * trend.last then
    return nil
  end
  local latest = self.young.sizes[#self.young.sizes]
  return latest <= 1.1 * trend.last and trend or nil
end

return LiveSize

-- The times of an OpenJ9 log. Its stamps are local, so they jump when summer time begins or ends. Each
-- pause also says how long ago the last one began, which tells such a jump from missing pauses.
local timeline = {}

local MS, SECOND = 1000000, 1000000000
local ZONE_STEP = 1800 * SECOND
-- Fewer elements than this lie between two pauses that follow each other.
local ID_GAP = 8

---@class gcm.J9Timeline
---@field s gcm.Source
---@field offset integer from the stamps to the log's clock
---@field now? integer
---@field last_start? integer
---@field last_id? integer
local Timeline = {}
Timeline.__index = Timeline

---@param s gcm.Source
---@return gcm.J9Timeline
function timeline.new(s)
  return setmetatable({ s = s, offset = 0 }, Timeline)
end

---The time of an element. Stamps that go back by more than a moment are laid after the others.
---@param element table<string, string>
---@return integer?
function Timeline:place(element)
  local stamp = self.s:date(element.timestamp)
  if not stamp then
    return self.now
  end
  if self.now and stamp + self.offset < self.now - SECOND then
    self.offset = self.now - stamp
  end
  self.now = math.max(self.now or 0, stamp + self.offset)
  return self.now
end

---@param element table<string, string> an exclusive-start
---@return integer?
function Timeline:start_pause(element)
  local s = self.s
  local stamp = s:date(element.timestamp)
  local interval = s:number(element.intervalms, MS)
  local id = s:number(element.id)
  if stamp and interval and id and self.last_start and self.last_id and id > self.last_id then
    local excess = stamp + self.offset - self.last_start - interval
    local steps = (excess + ZONE_STEP // 2) // ZONE_STEP
    if id - self.last_id > ID_GAP and excess > 10 * MS then
      s:lost(1)
      s:warn("pauses are missing from the log; is a rotated file absent, or were lines dropped?")
    elseif math.abs(excess - steps * ZONE_STEP) < SECOND then
      self.offset = self.offset - steps * ZONE_STEP
    end
  end
  self.last_start = self:place(element)
  return self.last_start
end

---@param element table<string, string> an exclusive-end
---@return integer?
function Timeline:end_pause(element)
  self.last_id = self.s:number(element.id)
  return self:place(element)
end

return timeline

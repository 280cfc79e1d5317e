-- The longest phase of a pause. Some runtimes tell of a pause's phases before it, and some after it.

---@class gcm.why.Phases
---@field package ring table[] the latest phases, whose tables are used again
---@field package count integer of all phases so far
---@field package seen table<any, integer> by domain, that count at its last pause
---@field package recent gcm.why.Explained[] the latest pauses that want a phase, the newest last
---@field package is_notable? fun(duration: integer): boolean, number?
---@field package least integer the shortest pause that could want a phase
---@field package may_skip boolean whether `least` may rise
---@field package set_least fun(duration: integer) of the phases that are looked at
local Phases = {}
Phases.__index = Phases

local KEPT_PHASES = 1000
local KEPT_PAUSES = 16

---Notes a phase if it is the longest of this pause so far. The pause itself may come as a phase.
---@param explained gcm.why.Explained
---@param phase gcm.Phase
---@return boolean belongs
local function offer(explained, phase)
  local pause = explained.pause
  if phase.domain ~= pause.domain or (phase.pid and pause.pid and phase.pid ~= pause.pid) then
    return false
  end
  local belongs = phase.collection == pause.collection
  if phase.start and pause.start then
    local middle = phase.start - pause.start + phase.duration / 2
    belongs = middle >= 0 and middle <= pause.duration
  end
  local work = pause.duration - (pause.suspension or 0)
  local is_part = phase.level > 0 or (phase.name ~= pause.name and phase.duration < 0.9 * work)
  local longest = explained.phase and explained.phase.duration or work / 10
  if belongs and is_part and phase.duration > longest then
    explained.phase = { name = phase.name, duration = phase.duration }
  end
  return belongs
end

---@param m gcm.Metric
---@param is_notable? fun(duration: integer): boolean, number?
---@return gcm.why.Phases
function Phases.follow(m, is_notable)
  local self = setmetatable({ ring = {}, count = 0, seen = {}, recent = {} }, Phases)
  self.least, self.may_skip = 0, true
  self.is_notable = is_notable
  -- Each interval of `gcm watch` has its own longest pauses.
  m:finish(function()
    self:expect(0)
  end)
  local ring = self.ring
  -- A deeper phase is never longer than its parent.
  local where = { concurrent = false, level = { "<=", 1 }, duration = { ">", 0 } }
  self.set_least = m:on_longer("gc.phase", where, function(e)
    local slot = self.count % KEPT_PHASES + 1
    local phase = ring[slot] or {}
    ring[slot] = phase
    phase.name, phase.level = e.name, e.level
    phase.start, phase.duration = e.start, e.duration
    phase.collection, phase.domain, phase.pid = e.collection, e.domain, e.pid
    local recent = self.recent
    for index = #recent, 1, -1 do
      local pause = recent[index].pause
      if offer(recent[index], phase) then
        return
      elseif phase.domain == pause.domain and phase.start and pause.start and phase.start > pause.start then
        break -- It is too late for the earlier pauses too.
      end
    end
    self.count = self.count + 1
  end)
  return self
end

---A phase counts from a tenth of its pause on, so the shorter ones need not enter Lua.
---@package
---@param least integer the shortest pause that could want a phase
function Phases:expect(least)
  self.least = least
  self.set_least(least // 10)
end

---Any pause may want a phase beside a kernel trace, and a suspension does not count as the pause's.
---@package
---@param explained gcm.why.Explained
---@param has_kernel boolean?
---@return boolean
function Phases:is_wanted(explained, has_kernel)
  local wanted, least = true, nil
  if self.is_notable and not explained.traced then
    wanted, least = self.is_notable(explained.pause.duration)
  end
  self.may_skip = self.may_skip and not has_kernel and not explained.pause.suspension
  self:expect(self.may_skip and math.floor(least or self.least) or 0)
  return wanted
end

---@param explained gcm.why.Explained
---@param has_kernel boolean?
---@return boolean wants_phase
function Phases:add_pause(explained, has_kernel)
  local pause, recent = explained.pause, self.recent
  local domain = pause.domain or -1
  local is_short = pause.duration < self.least and not has_kernel and not pause.suspension
  local wants_phase = not is_short and self:is_wanted(explained, has_kernel)
  if wants_phase then
    for number = math.max(self.seen[domain] or 0, self.count - KEPT_PHASES + 1), self.count - 1 do
      offer(explained, self.ring[number % KEPT_PHASES + 1])
    end
    table.insert(recent, explained)
  end
  if #recent > (wants_phase and KEPT_PAUSES or 0) then
    table.remove(recent, 1)
  end
  self.seen[domain] = self.count
  return wants_phase
end

return Phases

-- The longest phase of a pause. Some runtimes tell of a pause's phases before it, and some after it.

---@class gcm.why.Phases
---@field package ring table[] the latest phases, whose tables are used again
---@field package count integer of all phases so far
---@field package seen table<any, integer> by domain, that count at its last pause
---@field package recent gcm.why.Explained[] the latest pauses that want a phase, the newest last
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
---@return gcm.why.Phases
function Phases.follow(m)
  local self = setmetatable({ ring = {}, count = 0, seen = {}, recent = {} }, Phases)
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
      if offer(recent[index], phase) then
        return
      end
    end
    self.count = self.count + 1
  end)
  return self
end

---A phase counts from a tenth of its pause on, so the shorter ones need not enter Lua.
---@param least integer that a pause which wants a phase has, apart from its suspension
function Phases:expect_at_least(least)
  self.set_least(least // 10)
end

---@param explained gcm.why.Explained
---@param wants_phase boolean
function Phases:add_pause(explained, wants_phase)
  local domain = explained.pause.domain or false
  local recent = self.recent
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
end

return Phases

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
---@param duration integer
---@param may_skip boolean whether neither holds for this pause
---@return boolean
function Phases:is_wanted(duration, may_skip)
  local wanted, least = true, nil
  if self.is_notable then
    wanted, least = self.is_notable(duration)
  end
  self.may_skip = self.may_skip and may_skip
  self:expect(self.may_skip and math.floor(least or self.least) or 0)
  return wanted
end

---@param self gcm.why.Phases
---@param domain any
local function pass(self, domain)
  if self.recent[1] then
    table.remove(self.recent, 1)
  end
  self.seen[domain or -1] = self.count
end

---For a pause without the kernel's trace. If it wants a phase, give it to `add_pause` next.
---@param duration integer
---@param suspension integer?
---@param domain any
---@return boolean wants_none
function Phases:passes_over(duration, suspension, domain)
  if (duration >= self.least or suspension) and self:is_wanted(duration, not suspension) then
    return false
  end
  pass(self, domain)
  return true
end

---@param explained gcm.why.Explained
---@param has_kernel boolean?
function Phases:add_pause(explained, has_kernel)
  local pause, recent = explained.pause, self.recent
  if has_kernel and not self:is_wanted(pause.duration, false) and not explained.traced then
    return pass(self, pause.domain)
  end
  local domain = pause.domain or -1
  for number = math.max(self.seen[domain] or 0, self.count - KEPT_PHASES + 1), self.count - 1 do
    offer(explained, self.ring[number % KEPT_PHASES + 1])
  end
  table.insert(recent, explained)
  if #recent > KEPT_PAUSES then
    table.remove(recent, 1)
  end
  self.seen[domain] = self.count
end

return Phases

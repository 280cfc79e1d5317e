-- A timer for the phases of one collection, after HotSpot's model: pause and concurrent phases at
-- the top, and sub-phases inside them, which take their parent's type.

---@class gcm.TimedPhase
---@field name string
---@field level integer 0 at the top
---@field concurrent boolean
---@field start integer
---@field duration? integer nil while the phase is open
---@field parent? gcm.TimedPhase

---@class gcm.PhaseVisitor
---@field pause? fun(phase: gcm.TimedPhase)
---@field concurrent? fun(phase: gcm.TimedPhase)

---@class gcm.PhaseTimer
---@field package list gcm.TimedPhase[] parents before their children
---@field package open? gcm.TimedPhase the innermost open phase
---@field package sum integer
---@field package longest integer
local Timer = {}
Timer.__index = Timer

local phases = { LEVELS = 6, SEPARATOR = " > " }

---@return gcm.PhaseTimer
function phases.new()
  return setmetatable({ list = {}, sum = 0, longest = 0 }, Timer)
end

---The names from the top-level phase down to this one, joined as in `gc.phase`'s `parent`.
---@param phase gcm.TimedPhase?
---@return string?
function phases.path(phase)
  if phase and phase.parent then
    return phases.path(phase.parent) .. phases.SEPARATOR .. phase.name
  end
  return phase and phase.name
end

---The reverse: the names from the top-level phase down to one that `gc.phase` describes.
---@param parent string?
---@param name string
---@return string[]
function phases.split(parent, name)
  local path = {}
  if parent and parent ~= "" then
    for ancestor in (parent .. phases.SEPARATOR):gmatch("(.-)" .. phases.SEPARATOR) do
      table.insert(path, ancestor)
    end
  end
  table.insert(path, name)
  return path
end

---Adds to a row that has `gc.phase`'s parent, name, level and concurrent what a tree of phases shows:
---its `path`, its indented name as `phase`, and its `type`.
---@param row table
---@return table row
function phases.describe(row)
  row.level = row.level or 0
  row.path = phases.split(row.parent, row.name or "")
  row.phase = ("  "):rep(row.level) .. (row.name or "")
  row.type = row.concurrent and "concurrent" or "pause"
  return row
end

---Raises an error at the line that called the timer, which is two of its own calls away.
---@param format string
local function refuse(format, ...)
  error("phase timer: " .. format:format(...), 4)
end

---@package
---@param name string
---@param time integer
---@param concurrent boolean? nil for a sub-phase
function Timer:begin(name, time, concurrent)
  local parent = self.open
  if type(name) ~= "string" or type(time) ~= "number" then
    refuse("a phase needs a name and a time in ns")
  elseif parent and concurrent ~= nil then
    refuse("%q begins while %q is open; end that first, or use begin_phase", name, phases.path(parent))
  elseif not parent and concurrent == nil then
    refuse("sub-phase %q begins outside any pause or concurrent phase", name)
  elseif parent and parent.level + 1 >= phases.LEVELS then
    refuse("%q would nest deeper than %d levels, inside %q", name, phases.LEVELS, phases.path(parent))
  elseif parent and time < parent.start then
    refuse("%q begins before %q, which holds it", name, phases.path(parent))
  end
  self.open = {
    name = name,
    start = time,
    parent = parent,
    level = parent and parent.level + 1 or 0,
    concurrent = concurrent or parent ~= nil and parent.concurrent,
  }
  self.list[#self.list + 1] = self.open
end

---@package
---@param phase gcm.TimedPhase
function Timer:add_to_totals(phase)
  if phase.level == 0 and not phase.concurrent then
    self.sum = self.sum + phase.duration
    self.longest = math.max(self.longest, phase.duration)
  end
end

---@package
---@param time integer
---@param kind "pause"|"concurrent"|"phase"
function Timer:close(time, kind)
  local phase = self.open
  if not phase then
    refuse("end_%s is called while no phase is open", kind)
  end
  ---@cast phase -nil
  local due = phase.level > 0 and "phase" or phase.concurrent and "concurrent" or "pause"
  if kind ~= due then
    refuse("end_%s is called while %q is open, which needs end_%s", kind, phases.path(phase), due)
  elseif type(time) ~= "number" or time < phase.start then
    refuse("%q needs an end time that is not before its start", phases.path(phase))
  end
  phase.duration = time - phase.start
  self.open = phase.parent
  self:add_to_totals(phase)
end

---@param name string
---@param time integer
function Timer:begin_pause(name, time)
  self:begin(name, time, false)
end

---@param time integer
function Timer:end_pause(time)
  self:close(time, "pause")
end

---@param name string
---@param time integer
function Timer:begin_concurrent(name, time)
  self:begin(name, time, true)
end

---@param time integer
function Timer:end_concurrent(time)
  self:close(time, "concurrent")
end

---Begins a sub-phase of the innermost open phase.
---@param name string
---@param time integer
function Timer:begin_phase(name, time)
  self:begin(name, time, nil)
end

---@param time integer
function Timer:end_phase(time)
  self:close(time, "phase")
end

---How many phases are open.
---@return integer
function Timer:depth()
  return self.open and self.open.level + 1 or 0
end

---Of the top-level pauses that have ended.
---@return integer
function Timer:sum_of_pauses()
  return self.sum
end

---@return integer
function Timer:longest_pause()
  return self.longest
end

---@package
---@return gcm.TimedPhase[]
function Timer:finished()
  if self.open then
    refuse("%q was begun but never ended", phases.path(self.open))
  end
  return self.list
end

---Iterates over the phases in the order of their starts, parents first. All must have ended.
---@return fun(): gcm.TimedPhase?
function Timer:each()
  local list, index = self:finished(), 0
  return function()
    index = index + 1
    return list[index]
  end
end

---Calls a function for each phase, or a visitor's `pause` or `concurrent`.
---@param visitor gcm.PhaseVisitor|fun(phase: gcm.TimedPhase)
function Timer:visit(visitor)
  for _, phase in ipairs(self:finished()) do
    local visit = type(visitor) == "table" and visitor[phase.concurrent and "concurrent" or "pause"]
    if visit then
      visit(phase)
    elseif type(visitor) == "function" then
      visitor(phase)
    end
  end
end

---Emits a `gc.phase` for each phase.
---@param evaluator gcm.Evaluator
---@param shared table fields of every event, such as `runtime`, `domain` and `collection`
function Timer:emit(evaluator, shared)
  local fields = {}
  for name, value in pairs(shared) do
    fields[name] = value
  end
  for _, phase in ipairs(self:finished()) do
    fields.name, fields.level, fields.concurrent = phase.name, phase.level, phase.concurrent
    fields.start, fields.duration, fields.parent = phase.start, phase.duration, phases.path(phase.parent)
    evaluator:emit("gc.phase", fields)
  end
end

---@param a gcm.TimedPhase
---@param b gcm.TimedPhase
---@return boolean
local function begins_first(a, b)
  if a.start ~= b.start then
    return a.start < b.start
  elseif a.level ~= b.level then
    return a.level < b.level
  end
  return a.duration < b.duration
end

---A timer of phases that were reported whole, in any order and with no link to their parents. Each
---goes inside the nearest phase of a lower level and the same type in which it starts, and is left
---without a parent if the trace has none. The list is sorted and its phases are kept.
---@param list gcm.TimedPhase[] each with name, level, concurrent, start and duration
---@return gcm.PhaseTimer
function phases.nest(list)
  table.sort(list, begins_first)
  local timer = phases.new()
  ---@type table<boolean, gcm.TimedPhase>
  local latest = {}
  for _, phase in ipairs(list) do
    ---@type gcm.TimedPhase?
    local parent = latest[phase.concurrent]
    while parent and (parent.level >= phase.level or parent.start + parent.duration < phase.start) do
      parent = parent.parent
    end
    phase.parent, latest[phase.concurrent] = parent, phase
    timer:add_to_totals(phase)
  end
  timer.list = list
  return timer
end

return phases

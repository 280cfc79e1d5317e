-- Turns markers into `iteration` events: pairs them, numbers them, and reads what they say.
local gcm = require "gcm"

---@class gcm.IterationFacts
---@field name? string
---@field index? integer
---@field ops? integer
---@field allocated? integer
---@field warmup? boolean
---@field start? integer
---@field duration? integer
---@field tid? integer

---@class gcm.IterationMarker
---@field package adapter gcm.Adapter
---@field package open table<integer, gcm.IterationFacts>[] by thread, for each family of each process
---@field package families table<integer, table<string, table>> the same tables, by process and family
---@field package counts table<integer, table<string, integer>> by process and name
---@field package unmatched integer
---@field package misnumbered? string a warning about the first pair whose numbers differ
local Marker = {}
Marker.__index = Marker

local marks = {}

local SPELLINGS = {
  name = { "name", "Name", "label", "Label", "benchmarkName", "BenchmarkName" },
  index = { "index", "Index", "iteration", "Iteration" },
  ops = { "ops", "Ops", "operations", "Operations", "totalOperations", "TotalOperations" },
  allocated = { "allocated", "Allocated", "allocatedBytes", "AllocatedBytes" },
  warmup = { "warmup", "Warmup", "isWarmup", "IsWarmup" },
}

---@param map table<integer, table>
---@param key integer
---@return table
local function table_in(map, key)
  map[key] = map[key] or {}
  return map[key]
end

---@param fact string
---@param value any
---@return any value nil if it cannot be that fact
local function as_fact(fact, value)
  if fact == "name" then
    return type(value) == "string" and value ~= "" and value or nil
  elseif fact == "warmup" and type(value) == "boolean" then
    return value
  end
  local number = type(value) == "number" and math.tointeger(value)
  if not number or number < (fact == "ops" and 1 or 0) then
    return nil
  elseif fact == "warmup" then
    return number ~= 0
  end
  return number
end

---What a marker's fields say about its iteration.
---@param source any
---@param read? fun(source: any, name: string): any by default, `source` is an event
---@return gcm.IterationFacts
function marks.describe(source, read)
  local facts = {}
  read = read or gcm.field
  for fact, names in pairs(SPELLINGS) do
    for place = 1, #names do
      local value = read(source, names[place])
      if value ~= nil then
        facts[fact] = as_fact(fact, value)
        if facts[fact] ~= nil then
          break
        end
      end
    end
  end
  return facts
end

---@param adapter gcm.Adapter
---@return gcm.IterationMarker
function marks.new(adapter)
  return setmetatable({ adapter = adapter, open = {}, families = {}, counts = {}, unmatched = 0 }, Marker)
end

---@package
---@param e gcm.Event
---@param facts gcm.IterationFacts
function Marker:emit(e, facts)
  local counts, name = table_in(self.counts, e.pid or 0), facts.name or ""
  local count = counts[name] or 0
  counts[name] = count + 1
  facts.index = facts.index or count
  self.adapter:emit("iteration", facts)
end

---@package
---@param e gcm.Event
---@param family string
---@return table<integer, gcm.IterationFacts>
function Marker:open_in(e, family)
  local by_family = table_in(self.families, e.pid or 0)
  if not by_family[family] then
    by_family[family] = {}
    table.insert(self.open, by_family[family])
  end
  return by_family[family]
end

---@param e gcm.Event
---@param family string what a start and its stop have in common
---@param facts gcm.IterationFacts
function Marker:start(e, family, facts)
  local open, tid = self:open_in(e, family), e.tid
  if open[tid or 0] then
    self.unmatched = self.unmatched + 1
  end
  facts.start, facts.tid = e.time, tid
  open[tid or 0] = facts
end

---Asynchronous code stops on another thread, which is unambiguous while only one is open.
---@param e gcm.Event
---@param family string
---@param facts gcm.IterationFacts these win over the start's
function Marker:stop(e, family, facts)
  local open, tid = self:open_in(e, family), e.tid or 0
  local only = next(open)
  if not open[tid] and only and not next(open, only) then
    tid = only
  end
  local started = open[tid]
  open[tid] = nil
  if not started or not started.start then
    self.unmatched = self.unmatched + 1
    return
  end
  if facts.index and started.index and facts.index ~= started.index then
    self.misnumbered = self.misnumbered
      or ("iteration %d is measured from the start of iteration %d; the markers between may be lost"):format(
        facts.index,
        started.index
      )
  end
  for fact, value in pairs(facts) do
    started[fact] = value
  end
  started.duration = e.time - started.start
  self:emit(e, started)
end

---An event with a duration is an iteration, which ends at its time unless it has a `start`. One
---without begins an iteration that lasts until the next.
---@param e gcm.Event
---@param facts gcm.IterationFacts
function Marker:whole(e, facts)
  local duration = gcm.field(e, "duration")
  if math.type(duration) == "integer" and duration > 0 then
    local start = gcm.field(e, "start")
    facts.start = math.type(start) == "integer" and start or e.time and e.time - duration
    facts.duration = duration
    self:emit(e, facts)
    return
  end
  local family = e.event
  if self:open_in(e, family)[e.tid or 0] then
    self:stop(e, family, {})
  end
  self:start(e, family, facts)
end

---@param named string what --iteration was given, or ""
function Marker:finish(named)
  local unmatched = self.unmatched
  for _, open in pairs(self.open) do
    for _ in pairs(open) do
      unmatched = unmatched + 1
    end
  end
  if unmatched > 0 then
    self.adapter:warn(("iteration markers without their start or stop are left out: %d"):format(unmatched))
  end
  if self.misnumbered then
    self.adapter:warn(self.misnumbered)
  end
  if named ~= "" and not next(self.counts) then
    local why = ("%q marks no whole iteration; `gcm events` lists the types"):format(named)
    self.adapter:lacks("iteration", why)
  end
end

return marks

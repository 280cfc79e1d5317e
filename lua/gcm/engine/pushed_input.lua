-- A recording made of the events that a host pushes.
local copies = require "gcm.script.copies"
local definitions = require "gcm.script.definitions"
local failure = require "gcm.script.failure"
local recording = require "gcm.native.recording"
local tables = require "gcm.util.tables"
local types = require "gcm.native.types"

---@class gcm.PushedInput: gcm.RunInput
---@field events {[1]: string, [2]: table}[] that wait for `read`
---@field fields table<string, table<string, string>> the units of each undeclared type's fields so far
local PushedInput = {}
PushedInput.__index = PushedInput

---@param name? string
---@return gcm.PushedInput
function PushedInput.new(name)
  local input = { name = name or "pushed events", pushed = true, events = {}, fields = {} }
  return setmetatable(input, PushedInput)
end

---@param name string
---@param known table<string, string>
local function declare(name, known)
  local fields = {}
  for i, field in ipairs(tables.sorted_keys(known)) do
    fields[i] = field .. ":" .. known[field]
  end
  types.declare(name, { fields = fields, raw = true })
end

local SPAN_UNITS = { start = "time", duration = "ns" }

---Notes the fields of a type that nothing declares.
---@param name string
---@param fields table
---@return boolean grown
function PushedInput:learn(name, fields)
  if definitions.events[name] then
    return false
  end
  local known, grown = self.fields[name] or {}, not self.fields[name]
  self.fields[name] = known
  for _, own in ipairs({ fields, type(fields.args) == "table" and fields.args or nil }) do
    for field, value in pairs(own) do
      local is_header = own == fields
        and (copies.HEADER[field] or (field == "args" and type(value) == "table"))
      if not known[field] and not is_header and type(field) == "string" then
        known[field], grown = math.type(value) and SPAN_UNITS[field] or "any", true
      end
    end
  end
  return grown
end

---An event without a time became known when its span ended.
---@param name string
---@param fields table
function PushedInput:prepare(name, fields)
  if type(name) ~= "string" or name == "" then
    failure.usage("a pushed event needs the name of its type")
  end
  local start, duration =
    math.type(fields.start) and fields.start, math.type(fields.duration) and fields.duration
  self.count = (self.count or 0) + 1
  fields.time = fields.time or start and start + (duration or 0) or nil
  if name == "iteration" and math.type(fields.ops) then
    self.ops = (self.ops or 0) + fields.ops
  end
end

---@param fields table
local function cover(fields)
  local time = math.type(fields.time) and math.tointeger(math.floor(fields.time))
  if time then
    local duration = math.type(fields.duration) and math.tointeger(fields.duration) or 0
    local start = math.type(fields.start) and math.tointeger(fields.start)
    recording.cover(math.min(start or time, time), math.max(time, start and start + duration or time))
  end
end

---Keeps an event for `read`, which may be called more than once.
---@param name string
---@param fields table
function PushedInput:hold(name, fields)
  self:prepare(name, fields)
  self:learn(name, fields)
  self.events[#self.events + 1] = { name, fields }
end

---Hands an event to the recording that is open.
---@param name string
---@param fields table
function PushedInput:deliver(name, fields)
  self:prepare(name, fields)
  if self:learn(name, fields) then
    declare(name, self.fields[name])
  end
  cover(fields)
  recording.push(name, fields)
end

function PushedInput:open()
  recording.add_pushed(self.name)
  for _, name in ipairs(tables.sorted_keys(self.fields)) do
    declare(name, self.fields[name])
  end
  for _, event in ipairs(self.events) do
    cover(event[2])
    if definitions.events[event[1]] then
      types.supply(event[1])
    end
  end
end

---@return string
function PushedInput:read()
  recording.drain()
  for _, event in ipairs(self.events) do
    recording.push(event[1], event[2])
  end
  return "ended"
end

return PushedInput

-- The metrics, adapters, sources and event types that scripts have defined in this engine.
local failure = require "gcm.script.failure"
local tables = require "gcm.util.tables"

---@class gcm.Defined: gcm.Definition
---@field kind "metric"|"adapter"|"source"|"runtime"
---@field description? string
---@field build function
---@field options? table
---@field shipped? boolean

local definitions = {}

---@type gcm.Defined[]
definitions.all = {}

---@type table<string, gcm.EventDeclaration>
definitions.events = {}
for name, declaration in pairs(require "gcm.script.uniform") do
  definitions.events[name] = declaration
end

---@generic D: table
---@param definition D
---@return D
function definitions.add(definition)
  local defined = definition --[[@as gcm.Defined]]
  local kind = defined.kind
  failure.expect(type(defined.name) == "string" and defined.name ~= "", "gcm.%s takes a name first", kind)
  failure.expect(type(defined.build) == "function", "gcm.%s takes a function last", kind)
  table.insert(definitions.all, definition)
  return definition
end

---Of several with one name it takes the latest, but a shipped one never replaces a user's.
---@param kind string
---@return gcm.Defined[]
function definitions.of_kind(kind)
  local list, place = {}, {}
  for _, definition in ipairs(definitions.all) do
    if definition.kind == kind then
      local earlier = place[definition.name]
      if not earlier then
        table.insert(list, definition)
        place[definition.name] = #list
      elseif not definition.shipped then
        list[earlier] = definition
      end
    end
  end
  return list
end

---@param name string
---@param fields table<string, string>
---@return gcm.EventDeclaration? declaration unless it was declared before
function definitions.declare_event(name, fields)
  failure.expect(type(name) == "string" and type(fields) == "table", "gcm.event takes a name and its fields")
  local list = {}
  for i, field in ipairs(tables.sorted_keys(fields)) do
    failure.expect(type(field) == "string", "the fields of %s are given as {name = unit}", name)
    list[i] = field .. ":" .. tostring(fields[field])
  end
  local known = definitions.events[name]
  if known then
    local same = table.concat(known.fields, " ") == table.concat(list, " ")
    failure.expect(same, "the event %s is already declared, with other fields", name)
    return nil
  end
  definitions.events[name] = { fields = list }
  return definitions.events[name]
end

return definitions

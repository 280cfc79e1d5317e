-- What metrics and adapters share: subscriptions, emits and parameters.
local copies = require "gcm.script.copies"
local definitions = require "gcm.script.definitions"
local events = require "gcm.native.events"
local failure = require "gcm.script.failure"
local native_failure = require "gcm.native.failure"
local recording = require "gcm.native.recording"
local tables = require "gcm.util.tables"
local types = require "gcm.native.types"
local uniform = require "gcm.script.uniform"
local units = require "gcm.util.units"

---@class gcm.Subscription
---@field pattern string
---@field where? gcm.Where
---@field read table<string, true> the fields that it has read
---@field handler? function
---@field instrument? table that it feeds with no handler
---@field field? string that it observes
---@field keys? string[]
---@field after? string a type without which its handler does nothing
---@field site? string the line of the script that made it

---@class gcm.BaseEvaluator
---@field definition gcm.Defined
---@field evaluation gcm.Evaluation
---@field owner userdata
---@field emit function
---@field subscriptions gcm.Subscription[]
---@field flushes function[]
---@field inputs? gcm.Input[]
local Evaluator = {}

---@param class table
---@param definition gcm.Defined
---@param evaluation gcm.Evaluation
---@return any
function Evaluator.new(class, definition, evaluation)
  -- When a shipped script fails on an event, the trace holds something that it should not.
  local owner, emit = events.owner(definition.shipped and failure.BAD_INPUT or failure.USAGE)
  local evaluator = { definition = definition, evaluation = evaluation, owner = owner, emit = emit }
  evaluator.subscriptions, evaluator.flushes = {}, {}
  return setmetatable(evaluator, class)
end

---@return table class
function Evaluator.extend()
  local class = setmetatable({}, { __index = Evaluator })
  class.__index = class
  return class
end

---A name that no input has may still be a raw type; one that all but spells a uniform type is not.
---@param pattern string
local function check_type_name(pattern)
  if pattern:find("[^%l._]") or types.status(pattern) ~= nil then
    return
  end
  local known, distance = require "gcm.native.nearest"(pattern, tables.sorted_keys(definitions.events))
  local family = pattern:match("^%l+%.")
  local misspelt = family == "gc." or (distance <= 2 and #pattern > 5 and uniform[known])
  failure.expect(not misspelt, "there is no event `%s`; the nearest is `%s`", pattern, known)
end

---@param type_name string
---@param name string
---@param site? string the line to blame, if it is not the one that is running
local function check_field(type_name, name, site)
  if not copies.HEADER[name] and not types.fields(type_name)[name:gsub("^args%.", "")] then
    copies.no_such_field(type_name, name, site)
  end
end

---Raises an error for a field that the subscription names and its type lacks.
---@param subscription gcm.Subscription
function Evaluator.check_fields(subscription)
  local names = tables.append(tables.sorted_keys(subscription.where or {}), subscription.keys)
  if definitions.events[subscription.pattern] then
    table.insert(names, subscription.field)
  end
  for _, name in ipairs(names) do
    check_field(subscription.pattern, name, subscription.site)
  end
end

---Raises an error for a value in `where` that its field can never have.
---@param type_name string of a declared type
---@param where gcm.Where
local function check_values(type_name, where)
  for field, possible in pairs(definitions.events[type_name].values or {}) do
    local given = where[field] or where["args." .. field]
    for _, value in ipairs(type(given) == "table" and given or { given }) do
      if not tables.find(possible, value) then
        local hint = type(possible[1]) == "string" and failure.suggest(tostring(value), possible) or ""
        local shown = type(value) == "string" and ("%q"):format(value) or value
        local message = "the `%s` of %s is never %s%s\n  It is one of: %s"
        failure.expect(false, message, field, type_name, shown, hint, table.concat(possible, ", "))
      end
    end
  end
end

---@param subscription gcm.Subscription
function Evaluator:register(subscription)
  local pattern, where = subscription.pattern, subscription.where
  failure.expect(type(pattern) == "string", "an event type is a name or a glob, not a %s", type(pattern))
  failure.expect(where == nil or (type(where) == "table" and #where == 0), "`where` maps fields to values")
  if not self.definition.shipped then
    local too_late = "subscribe in the %s's own function: what is read is settled before the first event"
    failure.expect(not self.evaluation.scoping, too_late, self.definition.kind)
    check_type_name(pattern)
    if definitions.events[pattern] then
      Evaluator.check_fields(subscription)
      check_values(pattern, where or {})
    end
    subscription.site = native_failure.site()
  end
  table.insert(self.subscriptions, subscription)
end

---@param pattern string
---@param where gcm.Where|function|nil
---@param handler? function
function Evaluator:on(pattern, where, handler)
  if handler == nil then
    where, handler = nil, where --[[@as function]]
  end
  ---@cast where gcm.Where?
  failure.expect(type(self) == "table", "call it with a colon, as in m:on(type, handler)")
  failure.expect(type(handler) == "function", "m:on takes a type, an optional `where` and a function")
  local subscription = { pattern = pattern, where = where, handler = handler, read = {} }
  self:register(subscription)
  events.subscribe(self.owner, pattern, where, handler, subscription.read)
end

---@param pattern string
---@param names string[]
---@param handler function
function Evaluator:on_fields(pattern, names, handler)
  local usage = "m:on_fields takes a type, a list of names of fields and a function"
  failure.expect(type(names) == "table" and names[1] and type(handler) == "function", usage)
  local subscription, list = { pattern = pattern, handler = handler, read = {} }, {}
  for index, name in ipairs(names) do
    failure.expect(type(name) == "string", usage)
    list[index], subscription.read[name] = name, true
  end
  self:register(subscription)
  events.subscribe(self.owner, pattern, nil, handler, subscription.read, nil, list)
end

---@param name string
---@param names string[]
---@return fun(...)
function Evaluator:emitter(name, names)
  return events.emitter(self.owner, name, names)
end

---@param ... any
function Evaluator:span(...)
  require("gcm.script.spans")(self, ...)
end

---@param evaluation gcm.Evaluation
---@param name string of a type that the recording can supply
---@param field string
---@return boolean
local function reports(evaluation, name, field)
  local own, lacks = types.fields(name)[field], evaluation.lacks[name] or {}
  if not own or own.absent then
    return false
  end
  local _, _, count = types.status(name)
  return count > 0 or not lacks[field]
end

---@param pattern string
---@param field? string
---@return boolean
function Evaluator:has(pattern, field)
  failure.expect(type(pattern) == "string", "m:has takes an event type, and a field if you like")
  if not self.definition.shipped then
    check_type_name(pattern)
    if field and uniform[pattern] then
      check_field(pattern, field)
    end
  end
  return tables.any(pattern:find("[*?]") and types.matching(pattern) or { pattern }, function(name)
    return types.status(name) and (not field or copies.HEADER[field] or reports(self.evaluation, name, field))
  end)
end

---@param name string
---@param given string
---@param default any
---@return any
local function convert(name, given, default)
  if type(default) == "number" then
    return units.parse(given) or failure.usage("--set %s takes a number, not `%s`", name, given)
  elseif type(default) == "boolean" then
    local truth = ({ ["true"] = 1, yes = 1, ["1"] = 1, ["false"] = 0, no = 0, ["0"] = 0 })[given]
    return (truth or failure.usage("--set %s takes true or false, not `%s`", name, given)) == 1
  end
  return given
end

---@param name string
---@param default any
---@param help? string
---@return any
function Evaluator:param(name, default, help)
  local settings = self.evaluation.settings
  local qualified = self.definition.name .. "." .. name
  table.insert(
    self.evaluation.params,
    { owner = self.definition, name = name, default = default, help = help }
  )
  local given = settings.set[qualified] or settings.set[name]
  if not given and name == "iteration" and self.definition.kind == "adapter" then
    given = settings.iteration
  end
  if given == nil then
    return default
  end
  return convert(name, given, default)
end

---@return integer
function Evaluator:clock_error()
  self.inputs = self.inputs or recording.describe().inputs
  return (self.inputs[events.current_input()] or {}).clock_error or 0
end

---@param callback function
function Evaluator:flush(callback)
  failure.expect(type(callback) == "function", "m:flush takes a function")
  table.insert(self.flushes, callback)
end

---@param _ gcm.BaseEvaluator
---@param message string
function Evaluator.warn(_, message)
  recording.warn(message)
end

return Evaluator

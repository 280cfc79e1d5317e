-- What metrics and adapters share: subscriptions, emits and parameters.
local checks = require "gcm.script.checks"
local copies = require "gcm.script.copies"
local events = require "gcm.native.events"
local failure = require "gcm.script.failure"
local native_failure = require "gcm.native.failure"
local recording = require "gcm.native.recording"
local tables = require "gcm.util.tables"
local types = require "gcm.native.types"
local uniform = require "gcm.script.uniform"
local units = require "gcm.util.units"
local where_of = require "gcm.script.where"

---@class gcm.Subscription
---@field pattern string
---@field where? gcm.Where
---@field conditions? gcm.Condition[] what `where` says
---@field filter? table[] the same, for C
---@field read table<string, true> the fields that it has read
---@field handler? function
---@field instrument? table the only one that it adds to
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
  return setmetatable({
    definition = definition,
    evaluation = evaluation,
    owner = owner,
    emit = emit,
    subscriptions = {},
    flushes = {},
  }, class)
end

local PUBLIC = {
  "on",
  "on_fields",
  "on_longer",
  "span",
  "emit",
  "emitter",
  "has",
  "param",
  "flush",
  "warn",
  "clock_error",
}

---@param public string[] the further methods that scripts may call
---@return table class
function Evaluator.extend(public)
  local class = setmetatable({ PUBLIC = tables.append(public, PUBLIC) }, { __index = Evaluator })
  class.__index = class
  return class
end

---Checks a subscription, and gives it the `filter` that C takes.
---@param subscription gcm.Subscription
function Evaluator:register(subscription)
  local pattern = subscription.pattern
  failure.expect(type(pattern) == "string", "an event type is a name or a glob, not a %s", type(pattern))
  local too_late = "subscribe in the %s's own function: what is read is settled before the first event"
  failure.expect(not self.evaluation.scoping, too_late, self.definition.kind)
  subscription.conditions = where_of.conditions(subscription.where)
  for _, condition in ipairs(subscription.conditions) do
    if pattern:find("^raw_syscalls:") and condition.field == "id" then
      require("gcm.script.system_calls").resolve(condition)
    end
  end
  subscription.filter = where_of.filter(subscription.conditions)
  checks.subscription(subscription)
  subscription.site = native_failure.site()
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
  failure.expect(type(handler) == "function", "m:on takes a type, an optional `where` and a function")
  local subscription = { pattern = pattern, where = where, handler = handler, read = {} }
  self:register(subscription)
  events.subscribe(self.owner, pattern, subscription.filter, handler, subscription.read)
end

---@param pattern string
---@param where gcm.Where?
---@param handler function
---@return fun(least: integer)
function Evaluator:on_longer(pattern, where, handler)
  failure.expect(type(handler) == "function", "m:on_longer takes a type, a `where` or nil, and a function")
  local subscription = { pattern = pattern, where = where, handler = handler, read = {} }
  self:register(subscription)
  return events.subscribe(self.owner, pattern, subscription.filter, handler, subscription.read, "duration")
end

---@param pattern string
---@param names string[]
---@param where gcm.Where|function
---@param handler? function
function Evaluator:on_fields(pattern, names, where, handler)
  if handler == nil then
    where, handler = {}, where --[[@as function]]
  end
  local usage = "m:on_fields takes a type, a list of names of fields, perhaps a `where`, and a function"
  failure.expect(type(names) == "table" and names[1] and type(handler) == "function", usage)
  local subscription, list = { pattern = pattern, where = where, handler = handler, read = {} }, {}
  for index, name in ipairs(names) do
    failure.expect(type(name) == "string", usage)
    list[index], subscription.read[name] = name, true
  end
  self:register(subscription)
  events.subscribe(self.owner, pattern, subscription.filter, handler, subscription.read, nil, list)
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
  checks.type_name(pattern)
  if field and uniform[pattern] then
    checks.field(pattern, field)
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

-- What `require "gcm"` gives a script. lua/meta/script.lua describes it.
local copies = require "gcm.script.copies"
local definitions = require "gcm.script.definitions"
local failure = require "gcm.script.failure"
local types = require "gcm.native.types"
local units = require "gcm.util.units"

local api = { copy = copies.copy, field = copies.field, symbol = copies.symbol, format = units.format }

---@param ... any
---@return gcm.TextFormat
function api.source(...)
  return require("gcm.script.text_source").define(...)
end

---@param ... any
---@return gcm.Defined
function api.runtime(...)
  return require("gcm.script.runtime").define(...)
end

---@return table<string, gcm.RuntimeDescription>
function api.runtimes()
  return require("gcm.script.runtime").all()
end

---@param number? integer
---@return string?
function api.syscall(number)
  return require("gcm.script.system_calls").syscall(number)
end

---@param number? integer
---@return string?
function api.errno(number)
  return require("gcm.script.system_calls").errno(number)
end

---@param name string
---@return gcm.CounterDescription
function api.counter(name)
  failure.expect(type(name) == "string" and name:find("%S"), "gcm.counter takes the name of a counter")
  return require("gcm.counters.spelling").describe(name)
end

---@param name string
---@param description string
---@param build function
---@return gcm.Defined
function api.metric(name, description, build)
  failure.expect(type(description) == "string", "gcm.metric takes a name, a description and a function")
  return definitions.add { kind = "metric", name = name, description = description, build = build }
end

---@param name string
---@param options table
---@param build function
---@return gcm.Defined
function api.adapter(name, options, build)
  local has_emits = type(options) == "table" and type(options.emits) == "table"
  failure.expect(has_emits, "gcm.adapter takes a name, {emits = {...}} and a function")
  return definitions.add { kind = "adapter", name = name, options = options, build = build }
end

---@param name string
---@param fields table<string, string>
function api.event(name, fields)
  local declaration = definitions.declare_event(name, fields)
  -- Inside a metric's function, the recording is open already.
  if declaration and pcall(types.matching, "") then
    types.declare(name, declaration)
  end
end

return api

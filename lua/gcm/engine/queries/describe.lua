-- What each named metric is for, and its parameters, instruments and events.
local Evaluation = require "gcm.engine.evaluation"
local PushedInput = require "gcm.engine.pushed_input"
local library = require "gcm.script.library"
local settings = require "gcm.engine.settings"
local tables = require "gcm.util.tables"

---@param definition gcm.Defined
---@return table
local function describe(definition)
  local evaluation <close> = Evaluation.open(PushedInput.new(), settings.new())
  evaluation:build({ definition })
  local params, instruments, events = {}, {}, {}
  for _, param in ipairs(evaluation.params) do
    if param.owner == definition then
      table.insert(params, { name = param.name, default = param.default, help = param.help })
    end
  end
  for _, declaration in ipairs(evaluation.declarations) do
    if not declaration.hidden then
      table.insert(instruments, declaration)
    end
  end
  for _, subscription in ipairs(evaluation.metrics[1].subscriptions) do
    events[subscription.pattern] = true
  end
  return {
    name = definition.name,
    description = definition.description,
    shipped = definition.shipped or false,
    params = params,
    instruments = instruments,
    events = tables.sorted_keys(events),
  }
end

---@param names string[] none: all that can be loaded by name
---@param answer fun(metrics: table[])
return function(names, answer)
  local metrics = {}
  for _, name in ipairs(names[1] and names or library.metric_names()) do
    for _, definition in ipairs(library.load(name)) do
      table.insert(metrics, describe(definition))
    end
  end
  answer(metrics)
end

-- Finds the metrics that give the values which budgets name.
local budget = require "gcm.result.budget"
local check = require "gcm.host.check"
local core = require "gcm.core"
local names = require "gcm.result.names"
local queries = require "gcm.host.queries"
local tables = require "gcm.util.tables"

---@class gcm.MetricChoice
---@field load string what gcm_load takes
---@field name string
---@field events string[] the types that it reads

---@alias gcm.Owners table<string, gcm.MetricChoice> by the name of a value

---Describing a metric builds it, which is worth doing once in a run of many tests.
---@type table<string, gcm.Owners>
local described = {}

---@param metric? string a name or a path; without one, all that have a name
---@return gcm.Owners
local function owners_in(metric)
  if not described[metric or ""] then
    local engine <close> = core.new {}
    local owners = {}
    for _, found in ipairs(check(queries.ask(engine, "describe", { metric }))) do
      local choice = { load = metric or found.name, name = found.name, events = found.events }
      for _, instrument in ipairs(found.instruments) do
        for _, value in ipairs(names.values(instrument)) do
          owners[value] = choice
        end
      end
      owners[found.name .. ".*"] = choice
    end
    described[metric or ""] = owners
  end
  return described[metric or ""]
end

---Most values begin with the name of their metric, which spares describing all the others.
---@param value string
---@param given string[]
---@return gcm.MetricChoice
local function owner_of(value, given)
  for _, metric in ipairs(given) do
    if owners_in(metric)[value] then
      return owners_in(metric)[value]
    end
  end
  local stem = value:match("^[^.]*")
  local is_metric, owners = pcall(owners_in, stem)
  local owner = is_metric and owners[value] or owners_in()[value] or owners_in()[stem .. ".*"]
  return owner or error(("no metric has the value `%s`; `gcm list` shows the metrics"):format(value), 0)
end

---It raises errors.
---@param budgets string[]
---@param given? string[] metrics that are wanted in any case, by name or path
---@return gcm.MetricChoice[] metrics each once
---@return table<string, gcm.MetricChoice> owners by the text of the budget
return function(budgets, given)
  local metrics, owners = {}, {}
  local function add(choice)
    if not tables.any(metrics, function(known)
      return known.name == choice.name
    end) then
      table.insert(metrics, choice)
    end
  end
  for _, metric in ipairs(given or {}) do
    for _, value in ipairs(tables.sorted_keys(owners_in(metric))) do
      add(owners_in(metric)[value])
    end
  end
  for _, source in ipairs(budgets) do
    owners[source] = owner_of(check(budget.parse(source)).name, given or {})
    add(owners[source])
  end
  return metrics, owners
end

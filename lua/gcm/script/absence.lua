-- Tells an instrument that the trace could not feed from one that it could, though nothing came.
local definitions = require "gcm.script.definitions"
local failure = require "gcm.script.failure"
local tables = require "gcm.util.tables"
local types = require "gcm.native.types"
local uniform = require "gcm.script.uniform"

local absence = {}

local SEARCH_LIMIT, ITEM_LIMIT = 2000, 64
local NOT_NUMBERS = { text = true, table = true, list = true, stack = true }

---What a handler can reach through its upvalues, short of `m` and the globals.
---@param handler function
---@param metric gcm.MetricEvaluator
---@return table<any, true>
local function reach(handler, metric)
  local seen, queue = { [metric] = true, [handler] = true }, { handler }
  ---@param value any
  local function visit(value)
    if (type(value) == "table" or type(value) == "function") and not seen[value] then
      seen[value] = true
      queue[#queue + 1] = value
    end
  end
  for place, value in ipairs(queue) do
    if place > SEARCH_LIMIT then
      break
    elseif type(value) == "function" then
      for index = 1, debug.getinfo(value, "u").nups do
        visit((select(2, debug.getupvalue(value, index))))
      end
    elseif not rawget(value, "declaration") and not rawget(value, "_G") then
      local visited = 0
      for _, item in next, value do
        visit(item)
        visited = visited + 1
        if visited == ITEM_LIMIT then
          break
        end
      end
    end
  end
  return seen
end

---@type table<gcm.Subscription, table<any, true>>
local reaches = setmetatable({}, { __mode = "k" })

---The subscriptions that can add to an instrument; all of its metric's if that cannot be told.
---@param instrument gcm.CellInstrument|gcm.RowTable
---@return gcm.Subscription[]
local function feeders(instrument)
  local metric, found = instrument.metric, {}
  for _, subscription in ipairs(metric.subscriptions) do
    if subscription.handler then
      reaches[subscription] = reaches[subscription] or reach(subscription.handler, metric)
    end
    if subscription.instrument == instrument or (reaches[subscription] or {})[instrument] then
      -- An event that the metric itself emits can come whenever the metric gets anything.
      local pattern = subscription.pattern
      if definitions.events[pattern] and not uniform[pattern] and not metric.evaluation.adapted[pattern] then
        return metric.subscriptions
      end
      table.insert(found, subscription)
    end
  end
  return found[1] and found or metric.subscriptions
end

---@return string[]
local function raw_names()
  return tables.filter(types.matching("*"), function(name)
    return not definitions.events[name]
  end)
end

---@param pattern string
---@param metric gcm.MetricEvaluator
---@return string? why no such event can come
local function why_absent(pattern, metric)
  if metric:has(pattern) then
    return nil
  end
  local declared, lacks = definitions.events[pattern], metric.evaluation.lacks[pattern] or {}
  local why = ("the trace has no %s events"):format(pattern)
  if not declared then
    return why .. failure.suggest(pattern, raw_names())
  end
  return lacks[""] or table.concat({ why, declared.advice }, "; ")
end

---A counter's samples are those of the raw type of its name.
---@param subscription gcm.Subscription
---@return string?
local function counter_of(subscription)
  local counter = subscription.pattern == "counter.sample" and (subscription.where or {}).counter
  return type(counter) == "string" and counter or nil
end

---@param subscription gcm.Subscription
---@param metric gcm.MetricEvaluator
---@return string? why it can get nothing
local function why_unsupplied(subscription, metric)
  local pattern, field = subscription.pattern, subscription.field
  for _, needed in ipairs({ pattern, subscription.after or counter_of(subscription) }) do
    local why = why_absent(needed, metric)
    if why then
      return why
    end
  end
  if field and not definitions.events[pattern] and not metric:has(pattern, (field:gsub("^args%.", ""))) then
    local hint = failure.suggest(field, tables.sorted_keys((types.fields(pattern))))
    return ("the trace's %s events have no field `%s`%s"):format(pattern, field, hint)
  end
  return nil
end

---Why a subscription that got events gave nothing but nil.
---@param subscription gcm.Subscription
---@param metric gcm.MetricEvaluator
---@return string
local function why_unreported(subscription, metric)
  local pattern, absent = subscription.pattern, {}
  local lacks, fields = metric.evaluation.lacks[pattern] or {}, types.fields(pattern)
  for _, field in ipairs(tables.sorted_keys(subscription.read)) do
    if lacks[field] then
      return lacks[field]
    end
    if fields[field] and fields[field].absent then
      table.insert(absent, field)
    end
  end
  local observed = fields[subscription.field]
  if observed and NOT_NUMBERS[observed.unit] then
    return ("the field `%s` of %s is not a number"):format(subscription.field, pattern)
  end
  local what = absent[1] and table.concat(absent, " or ") or "what it needs"
  return ("the trace's %s events do not report %s"):format(pattern, subscription.field or what)
end

---@param instrument gcm.CellInstrument|gcm.RowTable
---@return string? why it is missing
function absence.of(instrument)
  local fed, got_nil = instrument:status()
  if fed then
    return nil
  end
  for _, pattern in ipairs(instrument.metric.needed) do
    local why = why_absent(pattern, instrument.metric)
    if why then
      return why
    end
  end
  local first_reason
  for _, subscription in ipairs(feeders(instrument)) do
    local why = why_unsupplied(subscription, instrument.metric)
    if not why and not got_nil then
      return nil
    elseif not why and select(3, types.status(subscription.pattern)) ~= 0 then
      return why_unreported(subscription, instrument.metric)
    end
    first_reason = first_reason or why
  end
  if got_nil and not first_reason then
    return "the trace does not report it"
  end
  return first_reason
end

return absence

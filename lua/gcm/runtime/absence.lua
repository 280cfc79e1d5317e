-- Tells an instrument that the trace could not feed from one that it could, though nothing came.
local definitions = require "gcm.runtime.definitions"
local failure = require "gcm.runtime.failure"
local text = require "gcm.text"
local types = require "gcm.native.types"
local uniform = require "gcm.uniform"

local absence = {}

local SEARCH_LIMIT = 2000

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
        local name, upvalue = debug.getupvalue(value, index)
        visit(name ~= "_ENV" and upvalue)
      end
    elseif not rawget(value, "declaration") then
      local key, item = next(value)
      for _ = 1, 64 do
        if key ~= nil then
          visit(item)
          key, item = next(value, key)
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
  local names = {}
  for _, name in ipairs(types.matching("*")) do
    names[#names + 1] = not definitions.events[name] and name or nil
  end
  return names
end

---@param subscription gcm.Subscription
---@param metric gcm.MetricEvaluator
---@return string? why it can get nothing
local function why_unsupplied(subscription, metric)
  local pattern, field = subscription.pattern, subscription.field
  local declared, lacks = definitions.events[pattern], metric.evaluation.lacks[pattern] or {}
  if not metric:has(pattern) then
    local hint = declared and (declared.advice and "; " .. declared.advice or "")
      or failure.suggest(pattern, raw_names())
    return lacks[""] or ("the trace has no %s events%s"):format(pattern, hint)
  elseif field and not declared and not metric:has(pattern, (field:gsub("^args%.", ""))) then
    local hint = failure.suggest(field, text.sorted_keys((types.fields(pattern))))
    return ("%s has no field `%s`%s"):format(pattern, field, hint)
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
  for _, field in ipairs(text.sorted_keys(subscription.read)) do
    if lacks[field] then
      return lacks[field]
    end
    absent[#absent + 1] = fields[field] and fields[field].absent and field or nil
  end
  local what = subscription.field or absent[1] and table.concat(absent, " or ") or "what it needs"
  return ("the trace's %s events do not report %s"):format(pattern, what)
end

---@param instrument gcm.CellInstrument|gcm.RowTable
---@return string? why it is missing
function absence.of(instrument)
  local fed, got_nil = instrument:status()
  if fed then
    return nil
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
  return first_reason or got_nil and "the trace does not report it" or nil
end

return absence

-- Decides whether an instrument is missing, and why. One that got nothing is zero only if the trace
-- could have supplied all that might have added to it.
local checks = require "gcm.script.checks"
local definitions = require "gcm.script.definitions"
local failure = require "gcm.script.failure"
local handle = require "gcm.script.handle"
local tables = require "gcm.util.tables"
local types = require "gcm.native.types"

---One part of a `from`: a type, a field of it, or a script's own test.
---@alias gcm.Requirement {pattern?: string, field?: string, test?: fun(m: gcm.Metric): any, string?}

local absence = {}

local NOT_NUMBERS = { text = true, table = true, list = true, stack = true }
local FROM_USAGE = '`from` is an event type or a list of them; { ["gc.pause"] = "safepoint" } names a field'

---@param from any
---@return gcm.Requirement[]
function absence.requirements(from)
  local list = {}
  if type(from) ~= "table" then
    from = { from }
  end
  for _, item in ipairs(from) do
    failure.expect(type(item) == "string" or type(item) == "function", FROM_USAGE)
    table.insert(list, type(item) == "string" and { pattern = item } or { test = item })
  end
  local fields = {}
  for key, field in pairs(from) do
    if type(key) == "string" then
      failure.expect(type(field) == "string", FROM_USAGE)
      fields[key] = field
    end
  end
  for _, pattern in ipairs(tables.sorted_keys(fields)) do
    table.insert(list, { pattern = pattern, field = fields[pattern] })
  end
  failure.expect(list[1], FROM_USAGE)
  for _, requirement in ipairs(list) do
    if requirement.pattern then
      checks.type_name(requirement.pattern)
    end
    if requirement.field and definitions.events[requirement.pattern] then
      checks.field(requirement.pattern, requirement.field)
    end
  end
  return list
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
    -- A trace may simply lack a type, so only a name that is close to it counts as a misspelling.
    local nearest, distance = require "gcm.native.nearest"(pattern, raw_names())
    if nearest and distance <= #pattern // 2 then
      return ("%s; the nearest is `%s`"):format(why, nearest)
    end
    return why
  end
  return lacks[""] or table.concat({ why, declared.advice }, "; ")
end

---@param pattern string of events that the trace has
---@param path string
---@param metric gcm.MetricEvaluator
---@return string? why none of them has this field
local function why_unreported(pattern, path, metric)
  local field = path:gsub("^args%.", "")
  local unreported = ("the trace's %s events do not report %s"):format(pattern, field)
  if types.never_found(pattern)[path] then
    return unreported
  elseif metric:has(pattern, field) or checks.unit_of(pattern, path) == "any" then
    return nil
  elseif definitions.events[pattern] then
    return (metric.evaluation.lacks[pattern] or {})[field] or unreported
  end
  local hint = failure.suggest(field, tables.sorted_keys((types.fields(pattern))))
  return ("the trace's %s events have no field `%s`%s"):format(pattern, field, hint)
end

---@param requirements gcm.Requirement[]
---@param metric gcm.MetricEvaluator
---@return string? why one of them is not met
local function why_unmet(requirements, metric)
  for _, requirement in ipairs(requirements) do
    local why
    if requirement.test then
      local met, reason = requirement.test(handle.of(metric))
      why = not met and tostring(reason or "the trace does not tell it") or nil
    else
      why = why_absent(requirement.pattern, metric)
        or requirement.field and why_unreported(requirement.pattern, requirement.field, metric)
    end
    if why then
      return why
    end
  end
  return nil
end

---@param pattern string
---@param condition gcm.Condition
---@param metric gcm.MetricEvaluator
---@return string? why no event can meet it
local function why_unmatchable(pattern, condition, metric)
  local values = condition.values
  if pattern == "counter.sample" and condition.field == "counter" and condition.operator == "==" then
    -- A counter's samples are those of the raw type of its name.
    return not values[2] and why_absent(values[1] --[[@as string]], metric) or nil
  end
  -- A flag that is never set is false, so it is not unreported.
  local needs_value = condition.operator ~= "~=" and values[1] ~= true
  return checks.mismatch(pattern, condition)
    or needs_value and why_unreported(pattern, condition.field, metric)
    or nil
end

---@param subscription gcm.Subscription
---@param metric gcm.MetricEvaluator
---@return string? why it can get nothing
local function why_unsupplied(subscription, metric)
  local pattern, field = subscription.pattern, subscription.field
  local why
  -- This comes first, since no adapter is run for a subscription that can match nothing.
  if pattern:find("[*?]") then
    for _, condition in ipairs(subscription.conditions) do
      why = why or checks.mismatch_in_all(types.matching(pattern), condition)
    end
  end
  why = why or why_absent(pattern, metric) or subscription.after and why_absent(subscription.after, metric)
  for _, condition in ipairs(subscription.conditions) do
    why = why or why_unmatchable(pattern, condition, metric)
  end
  if why or not field then
    return why
  elseif NOT_NUMBERS[checks.unit_of(pattern, field)] then
    return ("the field `%s` of %s is not a number"):format(field, pattern)
  end
  return why_unreported(pattern, field, metric)
end

---The script has said which events it is from, and any of them would do.
---@param observers gcm.Subscription[]
---@param metric gcm.MetricEvaluator
---@param got_nil boolean
---@return string?
local function why_unobserved(observers, metric, got_nil)
  local first_reason
  for _, observer in ipairs(observers) do
    local why = why_unsupplied(observer, metric)
    if not why and not got_nil then
      return nil
    elseif not why then
      why = ("the trace's %s events do not report %s"):format(observer.pattern, observer.field or "it")
    end
    first_reason = first_reason or why
  end
  return first_reason
end

---Which nil a handler added is not known, so this names no field as the cause.
---@param metric gcm.MetricEvaluator
---@return string
local function why_only_nil(metric)
  local reasons = { "the script added only nil to it" }
  for _, subscription in ipairs(metric.subscriptions) do
    local pattern = subscription.pattern
    if subscription.handler and definitions.events[pattern] and metric:has(pattern) then
      for _, field in ipairs(tables.sorted_keys(subscription.read)) do
        local why = why_unreported(pattern, field, metric)
        if why and not tables.find(reasons, why) then
          table.insert(reasons, why)
        end
      end
    end
  end
  if reasons[2] then
    return ("%s. Of the fields that it read: %s"):format(reasons[1], table.concat(reasons, "; ", 2))
  end
  return reasons[1]
end

---Any handler may add to any instrument, and m:finish may add what another instrument observed.
---@param metric gcm.MetricEvaluator
---@return string?
local function why_unsure(metric)
  local first_reason, some_supplied
  local adds_at_end = metric.finishes[1] or metric.flushes[1] or metric.conclusions[1]
  for _, subscription in ipairs(metric.subscriptions) do
    if adds_at_end or not subscription.instrument then
      local why = why_unsupplied(subscription, metric)
      first_reason = first_reason or why
      some_supplied = some_supplied or not why
    end
  end
  if first_reason and some_supplied and not metric.definition.shipped then
    return first_reason .. ". If this value does not depend on them, say so with the option `from`"
  end
  return first_reason
end

---A metric without instruments has no value that could be missing, so it would fall silent.
---@param metric gcm.MetricEvaluator
---@return string? why none of its subscriptions can get anything
function absence.of_all_events(metric)
  local first_reason
  for _, subscription in ipairs(metric.subscriptions) do
    local why = why_unsupplied(subscription, metric)
    if not why then
      return nil
    end
    first_reason = first_reason or why
  end
  return first_reason
end

---@param instrument {declaration: gcm.Declaration, metric: gcm.MetricEvaluator}
---@return string? why the `from` of its declaration is not met
function absence.by_declaration(instrument)
  local metric = instrument.metric
  return why_unmet(metric.requirements[instrument.declaration.name] or {}, metric)
end

---@param instrument gcm.CellInstrument|gcm.RowTable
---@return string? why it is missing
function absence.of(instrument)
  local metric = instrument.metric
  local got_value, got_nil = instrument:status()
  local why = absence.by_declaration(instrument)
  if why or got_value then
    return why
  end
  local observers = tables.filter(metric.subscriptions, function(subscription)
    return subscription.instrument == instrument
  end)
  why = why_unmet(metric.needed, metric)
  if why then
    return why
  elseif observers[1] then
    return why_unobserved(observers, metric, got_nil)
  elseif got_nil then
    return why_only_nil(metric)
  elseif metric.requirements[instrument.declaration.name] or metric.needed[1] then
    return nil
  end
  return why_unsure(metric)
end

return absence

-- Finds the mistakes in a subscription: misspelt types and fields, and a `where` that cannot match.
local copies = require "gcm.script.copies"
local definitions = require "gcm.script.definitions"
local failure = require "gcm.script.failure"
local native_failure = require "gcm.native.failure"
local tables = require "gcm.util.tables"
local types = require "gcm.native.types"
local uniform = require "gcm.script.uniform"
local where = require "gcm.script.where"

local checks = {}

---A name that no input has may still be a raw type; one that all but spells a uniform type is not.
---@param pattern string
function checks.type_name(pattern)
  if pattern:find("[^%l._]") or pattern:find("^gcm%.") or types.status(pattern) ~= nil then
    return
  end
  local known, distance = require "gcm.native.nearest"(pattern, tables.sorted_keys(definitions.events))
  local family = pattern:match("^%l+%.")
  local misspelt = family == "gc." or (distance <= 2 and #pattern > 5 and uniform[known])
  failure.expect(not misspelt, "there is no event `%s`; the nearest is `%s`", pattern, known)
end

local HOLDS_MEMBERS = { table = true, list = true, any = true }

---The unit of what a name or a path such as "objectClass.name" reads; nil if the type has no such field.
---@param type_name string
---@param path string
---@return string?
function checks.unit_of(type_name, path)
  if copies.HEADER[path] then
    return copies.HEADER[path]
  end
  local own = types.unit(type_name, path) or types.unit(type_name, (path:gsub("^args%.", "")))
  if own and path == "domain" and uniform[type_name] then
    return "any" -- It is a pid, or a text for a V8 isolate.
  elseif own then
    return own
  end
  local outer = path:match("^(.+)%.[^.]+$")
  return outer and HOLDS_MEMBERS[checks.unit_of(type_name, outer)] and "any" or nil
end

---@param type_name string
---@param path string
---@param site? string the line to blame, if it is not the one that is running
function checks.field(type_name, path, site)
  if checks.unit_of(type_name, path) then
    return
  end
  local outer = path:match("^(.+)%.[^.]+$")
  if outer and checks.unit_of(type_name, outer) then
    local message = "%s: the field `%s` of %s is a single value, so there is no `%s`"
    failure.usage(message, site or native_failure.site() or "--where", outer, type_name, path)
  end
  copies.no_such_field(type_name, path, site)
end

---Raises an error for a field that the subscription names and its type lacks.
---@param subscription gcm.Subscription
function checks.fields(subscription)
  local pattern, site = subscription.pattern, subscription.site
  for _, condition in ipairs(subscription.conditions) do
    checks.field(pattern, condition.field, site)
    local wrong_unit = site and condition.unit and checks.mismatch(pattern, condition)
    if wrong_unit then
      failure.usage("%s: %s", site, wrong_unit)
    end
  end
  for _, key in ipairs(subscription.keys or {}) do
    checks.field(pattern, key, site)
  end
  if subscription.field and definitions.events[pattern] then
    checks.field(pattern, subscription.field, site)
  end
end

---Raises an error for a value in `where` that is not among the few that its field can have.
---@param type_name string of a declared type
---@param condition gcm.Condition
local function check_values(type_name, condition)
  local field = condition.field:gsub("^args%.", "")
  local possible = (definitions.events[type_name].values or {})[field]
  if not possible then
    return
  elseif condition.operator:find("[<>]") then
    local can_hold = tables.any(possible, function(value)
      return where.holds(condition, value)
    end)
    local message = "the `%s` of %s is never %s %s\n  It is one of: %s"
    local choices = table.concat(possible, ", ")
    return failure.expect(
      can_hold,
      message,
      field,
      type_name,
      condition.operator,
      condition.values[1],
      choices
    )
  end
  for _, value in ipairs(condition.values) do
    if not tables.find(possible, value) then
      local hint = type(possible[1]) == "string" and failure.suggest(tostring(value), possible) or ""
      local shown = type(value) == "string" and ("%q"):format(value) or value
      local message = "the `%s` of %s is never %s%s\n  It is one of: %s"
      failure.expect(false, message, field, type_name, shown, hint, table.concat(possible, ", "))
    end
  end
end

---@param type_name string
---@param condition gcm.Condition
---@return string? why the condition makes no sense for its field
function checks.mismatch(type_name, condition)
  local has_symbols = not definitions.events[type_name]
    and not copies.HEADER[condition.field]
    and not types.never_named(type_name)[condition.field:gsub("^args%.", "")]
  local why = where.mismatch(condition, checks.unit_of(type_name, condition.field) or "any", has_symbols)
  return why and ("the `%s` of %s %s"):format(condition.field, type_name, why)
end

---A glob passes over the types that lack a field, so a mistake would only give nothing.
---@param names string[] of types
---@param condition gcm.Condition
---@return string? why the condition suits none of them
function checks.mismatch_in_all(names, condition)
  local fields, first_reason = {}, nil
  for _, name in ipairs(names) do
    if checks.unit_of(name, condition.field) then
      local why = checks.mismatch(name, condition)
      if not why then
        return nil
      end
      first_reason = first_reason or why
    end
    tables.append(fields, tables.sorted_keys((types.fields(name))))
  end
  if names[1] and not first_reason then
    return ("no event has a field `%s`%s"):format(condition.field, failure.suggest(condition.field, fields))
  end
  return first_reason
end

---What can be told before any event is read. Raw types are known only then.
---@param subscription gcm.Subscription
function checks.subscription(subscription)
  local pattern = subscription.pattern
  checks.type_name(pattern)
  if not definitions.events[pattern] then
    return
  end
  checks.fields(subscription)
  for _, condition in ipairs(subscription.conditions) do
    check_values(pattern, condition)
    local why = uniform[pattern] and checks.mismatch(pattern, condition)
    failure.expect(not why, "%s", why)
  end
end

return checks

-- A subscription's `where`, as a list of conditions for engine/core/filter.c.
local failure = require "gcm.script.failure"
local tables = require "gcm.util.tables"
local units = require "gcm.util.units"

---@class gcm.Condition
---@field field string
---@field operator string "==" and "~=" take any number of values, the others one number
---@field values gcm.Scalar[]
---@field unit? string that a bound was written in

local where = {}

---@type table<string, fun(value: number, bound: number): boolean>
local COMPARISONS = {
  ["<"] = function(value, bound)
    return value < bound
  end,
  ["<="] = function(value, bound)
    return value <= bound
  end,
  [">"] = function(value, bound)
    return value > bound
  end,
  [">="] = function(value, bound)
    return value >= bound
  end,
}
local EQUALITIES = { ["=="] = "==", ["~="] = "~=", ["!="] = "~=" }
local USAGE = 'the `where` of `%s` takes a value, a list of values, or comparisons such as { ">", "10ms" }'

---@param item any
---@return boolean
local function is_operator(item)
  return COMPARISONS[item] ~= nil or EQUALITIES[item] ~= nil
end

---@param field string
---@param given any
---@return gcm.Scalar[]
local function values_of(field, given)
  if type(given) ~= "table" then
    given = { given }
  end
  failure.expect(next(given), "the `where` of `%s` is an empty list, which nothing matches", field)
  for key, value in pairs(given) do
    failure.expect(math.type(key) and type(value) ~= "table" and type(value) ~= "function", USAGE, field)
  end
  return tables.copy(given)
end

---@param field string
---@param operator any
---@param operand any
---@return gcm.Condition
local function condition_of(field, operator, operand)
  failure.expect(is_operator(operator) and operand ~= nil, USAGE, field)
  if EQUALITIES[operator] then
    return { field = field, operator = EQUALITIES[operator], values = values_of(field, operand) }
  end
  local bound, unit = operand, nil
  if type(operand) == "string" then
    bound, unit = units.parse(operand)
  end
  failure.expect(
    type(bound) == "number" and bound == bound,
    "`%s %s` takes a number or a quantity such as 10ms, not `%s`",
    field,
    operator,
    tostring(operand)
  )
  return { field = field, operator = operator, values = { bound }, unit = unit }
end

---@param conditions gcm.Condition[] on one field
local function check_range(conditions)
  for _, lower in ipairs(conditions) do
    for _, upper in ipairs(conditions) do
      if lower.operator:find(">") and upper.operator:find("<") then
        local low, high = lower.values[1], upper.values[1]
        local has_room = low < high or (low == high and lower.operator == ">=" and upper.operator == "<=")
        local message = "the `where` can never match: no `%s` is both %s %s and %s %s"
        failure.expect(has_room, message, lower.field, lower.operator, low, upper.operator, high)
      end
    end
  end
end

---A list such as { "<", ">" }, of nothing but operators, is a list of texts.
---@param given any
---@return boolean
local function has_operators(given)
  return type(given) == "table" and is_operator(given[1]) and given[2] ~= nil and not is_operator(given[2])
end

---@param given gcm.Where?
---@return gcm.Condition[]
function where.conditions(given)
  local all = {}
  if given == nil then
    return all
  end
  failure.expect(type(given) == "table", "`where` maps fields to values")
  for field in pairs(given) do
    failure.expect(type(field) == "string", "`where` maps fields to values")
  end
  for _, field in ipairs(tables.sorted_keys(given)) do
    local wanted, conditions = given[field], {}
    if has_operators(wanted) then
      for i = 1, #wanted, 2 do
        table.insert(conditions, condition_of(field, wanted[i], wanted[i + 1]))
      end
      check_range(conditions)
    else
      conditions[1] = condition_of(field, "==", wanted)
    end
    tables.append(all, conditions)
  end
  return all
end

---The form that filter_resolve takes.
---@param conditions gcm.Condition[]
---@return table[]
function where.filter(conditions)
  local filter = {}
  for i, condition in ipairs(conditions) do
    filter[i] = { condition.field, condition.operator, condition.values }
  end
  return filter
end

---@param condition gcm.Condition
---@param value any
---@return boolean
function where.holds(condition, value)
  local compare = COMPARISONS[condition.operator]
  if compare then
    return type(value) == "number" and compare(value, condition.values[1] --[[@as number]])
  end
  return (tables.find(condition.values, value) ~= nil) == (condition.operator == "==")
end

local TYPE_OF_UNIT =
  { text = "string", boolean = "boolean", table = "table", list = "table", stack = "userdata" }
local WORDS = {
  string = "a text",
  boolean = "true or false",
  number = "a number",
  table = "a table",
  userdata = "a stack",
}
local KIND_OF_QUANTITY =
  { ns = "ns", time = "ns", bytes = "bytes", count = "count", id = "count", ratio = "ratio" }

---@param value any
---@return boolean
local function looks_like_a_number(value)
  return type(value) == "string" and units.parse((value:gsub("^[<>=!~]+", ""))) ~= nil
end

---Why a condition makes no sense on a field of this unit.
---@param condition gcm.Condition
---@param unit string
---@param has_symbols boolean a number may be asked for by the name that the trace gives it
---@return string?
function where.mismatch(condition, unit, has_symbols)
  local held = TYPE_OF_UNIT[unit] or "number"
  if unit == "any" then
    return nil
  elseif condition.unit and condition.unit ~= "count" and KIND_OF_QUANTITY[unit] then
    local wrong = KIND_OF_QUANTITY[unit] ~= condition.unit and not (has_symbols and unit == "id")
    return wrong and ("is in %s, not %s"):format(KIND_OF_QUANTITY[unit], condition.unit) or nil
  end
  for _, value in ipairs(condition.values) do
    -- A list such as { "=>", 5 } is a misspelt comparison.
    if held == "number" and type(value) == "string" and value:find("^[<>=!~]+$") then
      local why = "is a number, so it cannot be compared with %q; the signs are <, <=, >, >=, == and ~="
      return why:format(value)
    end
  end
  for _, value in ipairs(condition.values) do
    local may_be_symbol = has_symbols and type(value) == "string" and not looks_like_a_number(value)
    if type(value) == held or (held == "number" and may_be_symbol) then
      return nil
    end
  end
  local first = condition.values[1]
  local shown = type(first) == "string" and ("%q"):format(first) or tostring(first)
  local why = ("is %s, so it cannot be compared with %s"):format(WORDS[held], shown)
  if held == "number" and looks_like_a_number(first) then
    return why .. '; write a number, or a comparison such as { ">", "10ms" }'
  end
  return why
end

return where

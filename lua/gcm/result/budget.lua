-- Budgets such as "pause.p99 < 10ms", and their verdicts on a result.
local display = require "gcm.result.display"
local fed = require "gcm.result.fed"
local names = require "gcm.result.names"
local text = require "gcm.text"
local units = require "gcm.units"

---@class gcm.Budget
---@field text string
---@field over? "each"|"median" what it holds for, if not the total
---@field name string
---@field operator string
---@field limit number
---@field unit? string

---@class gcm.Verdict
---@field budget string
---@field name string
---@field outcome "pass"|"fail"|"unknown"
---@field value? number
---@field limit number
---@field unit? string
---@field note? string what a pass leaves open
---@field message string

local budget = {}

local OFFENDERS = 3

---@type table<string, fun(value: number, limit: number): boolean>
local HOLDS = {
  ["<"] = function(value, limit)
    return value < limit
  end,
  ["<="] = function(value, limit)
    return value <= limit
  end,
  [">"] = function(value, limit)
    return value > limit
  end,
  [">="] = function(value, limit)
    return value >= limit
  end,
  ["=="] = function(value, limit)
    return value == limit
  end,
}

---@param source string
---@return gcm.Budget?
---@return string? why not
function budget.parse(source)
  local over, rest = source:match("^%s*(%a+)%s+([^%s<>=].*)$")
  local name, operator, amount = (rest or source):match("^%s*([^%s<>=]+)%s*([<>=]+)%s*(.-)%s*$")
  local limit, unit = units.parse(amount or "")
  operator = operator == "=" and "==" or operator
  if not limit or not HOLDS[operator] or (over and over ~= "each" and over ~= "median") then
    return nil,
      (
        "the budget `%s` is not of the form [each|median] NAME < LIMIT, such as `pause.p99 < 10ms`, "
        .. "`pause.share <= 2%%` or `alloc.bytes < 4MiB`"
      ):format(source)
  end
  return {
    text = source:match("^%s*(.-)%s*$"),
    over = over,
    name = name:gsub("/op$", ".per_op"),
    operator = operator,
    limit = limit,
    unit = unit,
  }
end

---@param result gcm.Result
---@param name string
---@return gcm.Declaration? declaration
---@return string? unit
local function owner_of(result, name)
  for _, declaration in ipairs(result.instruments) do
    for _, value in ipairs(names.values(declaration)) do
      if value == name then
        return declaration, value == declaration.name .. ".count" and "count" or declaration.unit
      end
    end
  end
  return nil
end

---@param parsed gcm.Budget
---@param unit string of the value
---@return number? limit in that unit
local function limit_in(parsed, unit)
  local given, per = (parsed.unit or ""):match("^([^/]*)/?(.*)$")
  local amount, own_per = unit:gsub("^time$", "ns"):match("^([^/]*)/?(.*)$")
  if given == "" then
    -- A bare time is more likely a slip than a limit in nanoseconds.
    return (amount ~= "ns" or parsed.limit == 0) and parsed.limit or nil
  elseif given ~= amount or (per ~= "" and own_per == "") then
    return nil
  end
  return per ~= "" and per ~= own_per and parsed.limit * units.PER[own_per] / units.PER[per] or parsed.limit
end

---The first rows of the metric's table that ranks things.
---@param result gcm.Result
---@param scope gcm.ScopeResult
---@param owner gcm.Declaration
---@return string
local function offenders(result, scope, owner)
  local chosen
  for _, declaration in ipairs(result.instruments) do
    local rows = declaration.metric == owner.metric and scope.tables[declaration.name]
    if
      rows
      and rows[1]
      and (declaration.sort or (declaration.by and not chosen))
      and not (chosen and chosen.sort)
    then
      chosen = declaration
    end
  end
  local lines = { chosen and ("\n  worst in %s:"):format(chosen.name) or "" }
  for i = 1, chosen and math.min(OFFENDERS, #scope.tables[chosen.name]) or 0 do
    table.insert(lines, display.row(scope.tables[chosen.name][i], chosen))
  end
  return table.concat(lines, "\n    ")
end

---@alias gcm.Reading {value?: number, why?: string, place: string, scope: gcm.ScopeResult}

---What the budget is held against. A value that only iterations have is taken by its median.
---@param result gcm.Result
---@param parsed gcm.Budget
---@return gcm.Reading[]
local function readings_of(result, parsed)
  local name, total, readings = parsed.name, result.results[1], {}
  if parsed.over == "median" or (not parsed.over and not total.values[name] and result.summary[name]) then
    for group, spreads in pairs(result.summaries or { [""] = result.summary }) do
      local place = group == "" and " (median)" or (" (median of %s)"):format(text.printable(group))
      local why = not spreads[name]
        and (total.missing[name] or "a median needs several runs, or --by iteration")
      table.insert(
        readings,
        { value = spreads[name] and spreads[name].median, why = why, place = place, scope = total }
      )
    end
    return readings
  end
  local each = parsed.over == "each" and result.results[2]
  for i = each and 2 or 1, each and #result.results or 1 do
    local scope = result.results[i]
    local entry = scope.values[name]
    local why = not entry
      and (
        scope.missing[name]
        or scope.missing[names.per_op_of(name) or ""]
        or "there is no operation count; iterations that carry one give it, with --by iteration"
      )
    if not scope.scope.warmup then
      local place = each and " in " .. display.scope(scope.scope) or ""
      table.insert(readings, { value = entry and entry.value, why = why, place = place, scope = scope })
    end
  end
  return readings
end

---@param readings gcm.Reading[]
---@param operator string
---@param limit number
---@return gcm.Reading? worst
---@return gcm.Reading? unknown
local function worst_of(readings, operator, limit)
  local worst, worst_excess, unknown
  for _, reading in ipairs(readings) do
    local excess = reading.value and reading.value - limit
    excess = excess and (operator:find("<") and excess or operator:find(">") and -excess or math.abs(excess))
    if excess and (not worst or excess > worst_excess) then
      worst, worst_excess = reading, excess
    end
    unknown = unknown or reading.why and reading
  end
  return worst, unknown or nil
end

---A value that is missing, or that passes on a lossy trace, is "unknown": never a silent pass.
---@param result gcm.Result
---@param parsed gcm.Budget
---@param allow_loss? boolean
---@return gcm.Verdict?
---@return string? why the budget does not fit the result
function budget.check(result, parsed, allow_loss)
  local owner, unit = owner_of(result, parsed.name)
  local missing = result.results[1].missing[parsed.name]
  if not owner and (not missing or result.results[1].missing[parsed.name .. ".count"]) then
    return nil,
      ("the budget `%s` names no value; there are: %s"):format(parsed.text, display.value_names(result))
  end
  local limit = unit and limit_in(parsed, unit) or not unit and parsed.limit
  if not limit then
    return nil,
      ("the budget `%s` needs a limit in the unit of its value, such as %s"):format(
        parsed.text,
        units.format(unit == "ratio" and 0.05 or 10000000, unit):gsub("[ ,]", "")
      )
  end
  local worst, unknown = worst_of(readings_of(result, parsed), parsed.operator, limit)
  local verdict = { budget = parsed.text, name = parsed.name, limit = limit, unit = unit, outcome = "pass" }
  verdict.value = worst and worst.value
  local found = worst and ("%s is %s%s"):format(parsed.name, units.format(worst.value, unit), worst.place)
  local loss = fed.loss(result)
  if worst and owner and not HOLDS[parsed.operator](worst.value, limit) then
    verdict.outcome = "fail"
    verdict.message = ("over budget: %s, but must be %s %s%s"):format(
      found,
      parsed.operator,
      units.format(limit, unit),
      offenders(result, worst.scope, owner)
    )
  elseif unknown or (loss and not allow_loss) then
    verdict.outcome = "unknown"
    verdict.message = ("cannot check `%s`: %s"):format(
      parsed.text,
      unknown and unknown.why .. unknown.place
        or ("%s, but %s; --allow-loss accepts that"):format(found or "nothing came", loss)
    )
  else
    verdict.note = loss or not worst and "there was nothing to measure" or nil
    verdict.message = ("within budget `%s`: %s"):format(
      parsed.text,
      table.concat({ found or verdict.note, found and loss }, ", but ")
    )
  end
  return verdict
end

return budget

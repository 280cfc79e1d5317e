-- Budgets such as "pause.p99 < 10ms", and their verdicts on a result.
local display = require "gcm.result.display"
local coverage = require "gcm.result.coverage"
local names = require "gcm.result.names"
local scope_list = require "gcm.result.scope_list"
local statistics = require "gcm.util.statistics"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"
local units = require "gcm.util.units"

---@class gcm.Budget
---@field text string
---@field over? "each"|"median" what it holds for, if not the total
---@field iteration? string the name of the iterations that it holds for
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
  local condition, iteration = source:match("^(.-[<>=].-)%s+in%s+(%S.-)%s*$")
  condition = condition or source
  local over, rest = condition:match("^%s*(%a+)%s+([^%s<>=].*)$")
  local name, operator, amount = (rest or condition):match("^%s*([^%s<>=]+)%s*([<>=]+)%s*(.-)%s*$")
  local limit, unit = units.parse(amount or "")
  operator = operator == "=" and "==" or operator
  if not limit or not HOLDS[operator] or (over and over ~= "each" and over ~= "median") then
    return nil,
      (
        "the budget `%s` is not of the form [each|median] NAME < LIMIT [in ITERATION], such as "
        .. "`pause.p99 < 10ms`, `pause.share <= 2%%` or `alloc.bytes < 4MiB`"
      ):format(source)
  end
  return {
    text = source:match("^%s*(.-)%s*$"),
    over = over,
    iteration = iteration,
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
---@param unit? string of the value, unless nothing has declared it
---@return number? limit in that unit
local function limit_in(parsed, unit)
  if not unit then
    return parsed.limit
  end
  local given, per = (parsed.unit or ""):match("^([^/]*)/?(.*)$")
  local amount, own_per = unit:gsub("^time$", "ns"):match("^([^/]*)/?(.*)$")
  if given == "" then
    -- A bare time is more likely a slip than a limit in nanoseconds.
    return (amount ~= "ns" or parsed.limit == 0) and parsed.limit or nil
  elseif given ~= amount or (per ~= "" and own_per == "") then
    return nil
  end
  if per == "" or per == own_per then
    return parsed.limit
  end
  return parsed.limit * units.PER[own_per] / units.PER[per]
end

---The metric's first sorted table that has rows, else its first keyed one.
---@param result gcm.Result
---@param scope gcm.ScopeResult
---@param metric string
---@return gcm.Declaration?
local function ranking_table(result, scope, metric)
  local keyed
  for _, declaration in ipairs(result.instruments) do
    local rows = scope.tables[declaration.name]
    if declaration.metric == metric and rows and rows[1] then
      if declaration.sort then
        return declaration
      elseif declaration.by then
        keyed = keyed or declaration
      end
    end
  end
  return keyed
end

---@param result gcm.Result
---@param scope gcm.ScopeResult
---@param owner gcm.Declaration
---@return string
local function offenders(result, scope, owner)
  local ranking = ranking_table(result, scope, owner.metric)
  if not ranking then
    return ""
  end
  local rows, lines = scope.tables[ranking.name], { ("\n  worst in %s:"):format(ranking.name) }
  for i = 1, math.min(OFFENDERS, #rows) do
    table.insert(lines, display.row(rows[i], ranking, result))
  end
  return table.concat(lines, "\n    ")
end

---@class gcm.Reading
---@field value? number
---@field why? string there is none
---@field index integer of its scope in the results
---@field place? string in words, if that is not simply the scope's name

---@param result gcm.Result
---@param name string
---@return gcm.Reading[]
local function medians(result, name)
  local total, readings = result.results[1], {}
  for group, spreads in pairs(result.summaries or { [""] = result.summary }) do
    local place = group == "" and " (median)" or (" (median of %s)"):format(text.printable(group))
    local reading = { place = place, index = 1 }
    if spreads[name] then
      reading.value = spreads[name].median
    else
      reading.why = total.missing[name] or "a median needs several runs, or --by iteration"
    end
    table.insert(readings, reading)
  end
  return readings
end

---@param result gcm.Result
---@param name string
---@param index integer
---@param value number|false|nil as the scope's column has it
---@return gcm.Reading
local function reading_at(result, name, index, value)
  if value ~= nil then
    return { value = value or nil, index = index }
  end
  local no_ops = "there is no operation count; iterations that carry one give it, with --by iteration"
  return { why = names.why_missing(result.results[index], name) or no_ops, index = index }
end

---@param result gcm.Result
---@param reading gcm.Reading
---@return string
local function place_of(result, reading)
  if reading.place or reading.index == 1 then
    return reading.place or ""
  end
  return " in " .. display.scope(result.results[reading.index].scope, result)
end

---Each iteration of that name, or their median, without the warm-up.
---@param result gcm.Result
---@param parsed gcm.Budget
---@return gcm.Reading[]
local function readings_in_iteration(result, parsed)
  local readings, values, others = {}, {}, {}
  local column = scope_list.column(result.results, parsed.name)
  for index, scope in ipairs(scope_list.outlines(result.results)) do
    local iteration = scope.scope.iteration
    if iteration == parsed.iteration and not scope.scope.warmup then
      table.insert(readings, reading_at(result, parsed.name, index, column[index]))
      values[#values + 1] = readings[#readings].value
    elseif iteration then
      others[text.printable(iteration)] = true
    end
  end
  if not readings[1] then
    local why = "there is no iteration of that name outside the warm-up"
    if next(others) then
      why = why .. "; the names are: " .. table.concat(tables.sorted_keys(others), ", ")
    end
    return { { why = why, index = 1 } }
  elseif parsed.over == "median" and #values == #readings then
    local place = (" (median of %s)"):format(text.printable(parsed.iteration or ""))
    return { { value = statistics.spread(values).median, place = place, index = 1 } }
  end
  return readings
end

---What the budget is held against. A value that only iterations have is taken by its median.
---@param result gcm.Result
---@param parsed gcm.Budget
---@return gcm.Reading[]
local function readings_of(result, parsed)
  local name, total = parsed.name, result.results[1]
  local only_in_scopes = not total.values[name] and result.summary[name]
  if parsed.iteration then
    return readings_in_iteration(result, parsed)
  elseif parsed.over == "median" or (not parsed.over and only_in_scopes) then
    return medians(result, name)
  elseif parsed.over ~= "each" or not result.results[2] then
    local entry = total.values[name]
    return { reading_at(result, name, 1, entry and (entry.value or false)) }
  end
  local readings, column = {}, scope_list.column(result.results, name)
  for index, outline in ipairs(scope_list.outlines(result.results)) do
    if index > 1 and not outline.scope.warmup then
      table.insert(readings, reading_at(result, name, index, column[index]))
    end
  end
  return readings
end

---How far a value lies on the wrong side of a limit.
---@param value number
---@param operator string
---@param limit number
---@return number
local function excess(value, operator, limit)
  if operator == "==" then
    return math.abs(value - limit)
  end
  return operator:find("<") and value - limit or limit - value
end

---@param readings gcm.Reading[]
---@param operator string
---@param limit number
---@return gcm.Reading? worst
---@return gcm.Reading? unknown
local function worst_of(readings, operator, limit)
  local worst, unknown
  for _, reading in ipairs(readings) do
    if reading.why then
      unknown = unknown or reading
    elseif reading.value then
      if not worst or excess(reading.value, operator, limit) > excess(worst.value, operator, limit) then
        worst = reading
      end
    end
  end
  return worst, unknown
end

---A value that is missing, or that passes on a lossy trace, is "unknown": never a silent pass.
---@param result gcm.Result
---@param parsed gcm.Budget
---@param allow_loss? boolean
---@return gcm.Verdict?
---@return string? why the budget does not fit the result
function budget.check(result, parsed, allow_loss)
  local owner, unit = owner_of(result, parsed.name)
  local missing = result.results[1].missing
  if not owner and (not missing[parsed.name] or missing[parsed.name .. ".count"]) then
    local why = "the budget `%s` names no value; there are: %s"
    return nil, why:format(parsed.text, display.value_names(result))
  end
  local limit = limit_in(parsed, unit)
  if not limit then
    local example = units.format(unit == "ratio" and 0.05 or 10000000, unit):gsub("[ ,]", "")
    local why = "the budget `%s` needs a limit in the unit of its value, such as %s"
    return nil, why:format(parsed.text, example)
  end
  local worst, unknown = worst_of(readings_of(result, parsed), parsed.operator, limit)
  local verdict = { budget = parsed.text, name = parsed.name, limit = limit, unit = unit, outcome = "pass" }
  local loss, found = coverage.loss(result), "there was nothing to measure"
  if worst then
    verdict.value = worst.value
    found = ("%s is %s%s"):format(parsed.name, units.format(worst.value, unit), place_of(result, worst))
  end
  if worst and owner and not HOLDS[parsed.operator](worst.value, limit) then
    local wanted = parsed.operator .. " " .. units.format(limit, unit)
    verdict.outcome = "fail"
    verdict.message = ("over budget: %s, but must be %s"):format(found, wanted)
      .. offenders(result, result.results[worst.index], owner)
  elseif unknown then
    verdict.outcome = "unknown"
    verdict.message = ("cannot check `%s`: %s%s"):format(parsed.text, unknown.why, place_of(result, unknown))
  elseif loss and not allow_loss then
    verdict.outcome = "unknown"
    verdict.message = ("cannot check `%s`: %s, but %s; --allow-loss accepts that"):format(
      parsed.text,
      found,
      loss
    )
  else
    verdict.note = loss or (not worst and found) or nil
    verdict.message = ("within budget `%s`: %s"):format(parsed.text, table.concat({ found, loss }, ", but "))
  end
  return verdict
end

return budget

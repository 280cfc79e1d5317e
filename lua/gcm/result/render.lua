-- Turns what the instruments hold for one scope into its values and tables.
local cells = require "gcm.result.cells"
local histogram = require "gcm.result.histogram"
local names = require "gcm.result.names"
local rows = require "gcm.result.rows"
local units = require "gcm.util.units"

---@param declaration gcm.Declaration
---@param list gcm.Cell[]
---@return table[]
local function keyed_rows(declaration, list)
  local is_histogram, table_rows = declaration.kind == "histogram", {}
  for i, cell in ipairs(list) do
    local row = is_histogram and histogram.statistics(cell)
      or { value = cells.value(cell, declaration.kind), count = cell.count }
    for name, key in pairs(cell.keys) do
      row[name] = key
    end
    table_rows[i] = row
  end
  local order = { name = is_histogram and "total" or "value", ascending = declaration.kind == "min" }
  rows.sort(table_rows, { order }, declaration.columns)
  rows.cut(table_rows, declaration.top)
  return table_rows
end

---@param scope gcm.ScopeResult
---@param declaration gcm.Declaration
---@param name string
---@param value? number
---@param unit? string
local function set(scope, declaration, name, value, unit)
  scope.values[name] =
    { value = value, unit = unit or declaration.unit or "count", better = declaration.better }
end

---What the runs that could feed an instrument add up to.
---@param totals gcm.Totals
---@param measure "wall"|"ops"
---@param name string of the instrument
---@return number?
local function covered(totals, measure, name)
  local gap = totals.missing[name]
  return totals[measure] and totals[measure] - (gap and gap[measure] or 0)
end

---@param scope gcm.ScopeResult
---@param totals gcm.Totals
---@param declaration gcm.Declaration
local function render_table(scope, totals, declaration)
  local name = declaration.name
  local list = totals.data[name] or {}
  -- A packed list is in its final order already.
  if type(list) == "table" then
    -- Rows that merge must all stay in the totals, whatever their `top`.
    rows.keep_top(list, declaration, declaration.merge and #list)
    list = table.move(list, 1, math.min(#list, declaration.top or #list), 1, {})
  end
  scope.tables[name] = list
  if totals.omitted and totals.omitted[name] then
    scope.omitted = scope.omitted or {}
    scope.omitted[name] = totals.omitted[name]
  end
end

---@param scope gcm.ScopeResult
---@param totals gcm.Totals
---@param declaration gcm.Declaration
local function render_instrument(scope, totals, declaration)
  local name, kind, data = declaration.name, declaration.kind, totals.data[declaration.name] or {}
  if kind == "table" then
    return render_table(scope, totals, declaration)
  end
  local whole = kind ~= "stacks" and cells.fold(data)
  if whole and kind == "histogram" then
    local statistics = histogram.statistics(whole)
    for _, statistic in ipairs(names.STATISTICS) do
      local unit = statistic == "count" and "count" or declaration.unit
      set(scope, declaration, name .. "." .. statistic, statistics[statistic], unit)
    end
    scope.histograms[name] = not declaration.hidden and histogram.bars(whole, declaration.unit) or nil
  elseif whole then
    set(scope, declaration, name, cells.value(whole, kind))
    local ops = kind == "sum" and covered(totals, "ops", name)
    if ops and ops > 0 then
      set(scope, declaration, name .. ".per_op", whole.total / ops)
    end
  end
  if declaration.columns and not declaration.hidden then
    scope.tables[name] = keyed_rows(declaration, data)
  end
end

local NO_MEASURE = {
  wall = "the trace has no time stamps",
  ops = "there is no operation count here; iterations that carry one give it, with --by iteration",
}

---@param scope gcm.ScopeResult
---@param totals gcm.Totals
---@param declaration gcm.Declaration
---@param owners table<string, string> the instrument that yields each value
local function render_ratio(scope, totals, declaration, owners)
  local operands, values = { declaration.numerator, declaration.denominator }, {}
  for i, operand in ipairs(operands) do
    local why = names.why_missing(scope, operand)
    if NO_MEASURE[operand] then
      values[i] = covered(totals, operand, owners[operands[3 - i]])
      why = not values[i] and NO_MEASURE[operand] or nil
    elseif scope.values[operand] then
      values[i] = scope.values[operand].value
    else
      why = why or NO_MEASURE.ops
    end
    if why then
      scope.missing[declaration.name] = why
      return
    end
  end
  local gaps = { totals.missing[owners[operands[1]]] or {}, totals.missing[owners[operands[2]]] or {} }
  local are_values = not NO_MEASURE[operands[1]] and not NO_MEASURE[operands[2]]
  if are_values and (gaps[1].runs ~= gaps[2].runs or gaps[1].wall ~= gaps[2].wall) then
    scope.missing[declaration.name] = table.concat(operands, " and ") .. " were not measured in the same runs"
    return
  end
  local scale = units.PER[declaration.unit:match("/(.*)$")] or 1
  local defined = values[1] and values[2] and values[2] ~= 0
  set(scope, declaration, declaration.name, defined and values[1] / values[2] * scale or nil)
end

---@param scope gcm.ScopeResult
---@param declaration gcm.Declaration
local function hide(scope, declaration)
  for _, list in ipairs({ names.of(declaration), names.values(declaration) }) do
    for _, name in ipairs(list) do
      scope.values[name], scope.missing[name] = nil, nil
    end
  end
end

---@param totals gcm.Totals
---@param declarations gcm.Declaration[]
---@param name gcm.ScopeName
---@param notes? string[]
---@return gcm.ScopeResult
return function(totals, declarations, name, notes)
  ---@type gcm.ScopeResult
  local scope = {
    scope = name,
    wall = totals.wall,
    values = {},
    tables = {},
    histograms = {},
    missing = {},
    notes = notes or {},
  }
  local owners = {}
  for value, gap in pairs(totals.missing) do
    if gap.runs >= totals.runs then
      scope.missing[value] = gap.why
    end
  end
  for _, declaration in ipairs(declarations) do
    local why = scope.missing[declaration.name]
    if not why and declaration.kind ~= "ratio" then
      render_instrument(scope, totals, declaration)
    end
    for _, value in ipairs(names.of(declaration)) do
      owners[value] = declaration.name
      scope.missing[value] = scope.missing[value] or why
      if scope.missing[value] then
        scope.values[value] = nil
      end
    end
  end
  for _, declaration in ipairs(declarations) do
    if declaration.kind == "ratio" and not scope.missing[declaration.name] then
      render_ratio(scope, totals, declaration, owners)
    end
  end
  for _, declaration in ipairs(declarations) do
    if declaration.hidden or declaration.rows_only then
      hide(scope, declaration)
    end
  end
  return scope
end

-- Turns what the instruments hold for a scope into its values and tables. What is the same in every
-- scope is worked out once, since a recording can have hundreds of thousands.
local cells = require "gcm.result.cells"
local histogram = require "gcm.result.histogram"
local names = require "gcm.result.names"
local rows = require "gcm.result.rows"
local tables = require "gcm.util.tables"
local units = require "gcm.util.units"

---The values of a scope by name: false where the trace could tell but nothing came.
---@alias gcm.Numbers table<string, number|false>

---A scope's result without its values, and without what is empty or is missing in every scope.
---@class gcm.ScopeOutline
---@field scope gcm.ScopeName
---@field wall? integer
---@field missing? table<string, string>
---@field tables? table<string, table[]>
---@field omitted? table<string, integer>
---@field histograms? table<string, table[]>
---@field notes? string[]

---@alias gcm.ValueKind {name: string, unit: string, better: string}
---@alias gcm.RenderStep {declaration: gcm.Declaration, names: string[], values: string[]}

---@class gcm.Renderer
---@field values gcm.ValueKind[] those that a result can show
---@field absent table<string, string> why each name is missing in every scope
---@field with_tables boolean whether to make tables and the bars of histograms
---@field instruments gcm.RenderStep[]
---@field ratios gcm.Declaration[]
---@field scales table<gcm.Declaration, number> what each ratio is multiplied by
---@field owners table<string, string> the instrument that yields each value
---@field hidden table<string, true>
local Renderer = {}
Renderer.__index = Renderer

local NO_CELLS = {}
local STATISTICS = names.STATISTICS

local NO_MEASURE = {
  wall = "the trace has no time stamps",
  ops = "there is no operation count here; iterations that carry one give it, with --by iteration",
}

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

---@param declaration gcm.Declaration
---@param list table[]
---@return table[]
local function ordered_rows(declaration, list)
  -- A packed list is in its final order already.
  if type(list) ~= "table" then
    return list
  end
  -- Rows that merge must all stay in the totals, whatever their `top`.
  rows.keep_top(list, declaration, declaration.merge and #list)
  return table.move(list, 1, math.min(#list, declaration.top or #list), 1, {})
end

---Returns what the runs in which an instrument was measured add up to.
---@param totals gcm.Totals
---@param measure "wall"|"ops"
---@param name string of the instrument
---@return number?
local function covered(totals, measure, name)
  local gap = totals.missing[name]
  return totals[measure] and totals[measure] - (gap and gap[measure] or 0)
end

---@param outline gcm.ScopeOutline
---@param part "missing"|"tables"|"omitted"|"histograms"
---@param name string
---@param value any
local function put(outline, part, name, value)
  if value then
    outline[part] = outline[part] or {}
    outline[part][name] = value
  end
end

---@param declaration gcm.Declaration
function Renderer:prepare(declaration)
  local step =
    { declaration = declaration, names = names.of(declaration), values = names.values(declaration) }
  local why = self.absent[declaration.name]
  local is_hidden = declaration.hidden or declaration.rows_only or nil
  for _, name in ipairs(step.names) do
    self.owners[name] = declaration.name
    self.absent[name] = self.absent[name] or why
    self.hidden[name] = is_hidden
  end
  for place, name in ipairs(step.values) do
    self.hidden[name] = is_hidden
    if not why and not is_hidden then
      local is_count = declaration.kind == "histogram" and STATISTICS[place] == "count"
      local unit = not is_count and declaration.unit or "count"
      table.insert(self.values, { name = name, unit = unit, better = declaration.better })
    end
  end
  if not why and declaration.kind == "ratio" then
    table.insert(self.ratios, declaration)
    self.scales[declaration] = units.PER[declaration.unit:match("/(.*)$")] or 1
  elseif not why then
    table.insert(self.instruments, step)
  end
end

---@param declarations gcm.Declaration[]
---@param absent table<string, string> what is missing in every scope
---@param with_tables boolean
---@return gcm.Renderer
function Renderer.new(declarations, absent, with_tables)
  local self = setmetatable({
    values = {},
    absent = tables.copy(absent),
    with_tables = with_tables,
    instruments = {},
    ratios = {},
    scales = {},
    owners = {},
    hidden = {},
  }, Renderer)
  for _, declaration in ipairs(declarations) do
    self:prepare(declaration)
  end
  return self
end

---Returns a renderer that also hides why these names are missing.
---@param more string[]
---@return gcm.Renderer
function Renderer:hiding(more)
  local copy = setmetatable(tables.copy(self), Renderer)
  copy.hidden = tables.copy(self.hidden)
  for _, name in ipairs(more) do
    copy.hidden[name] = true
  end
  return copy
end

---@param step gcm.RenderStep
---@param whole gcm.Cell
---@param totals gcm.Totals
---@param numbers gcm.Numbers
local function set_values(step, whole, totals, numbers)
  local declaration, values = step.declaration, step.values
  if declaration.kind == "histogram" then
    local statistics = histogram.statistics(whole)
    for place = 1, #STATISTICS do
      numbers[values[place]] = statistics[STATISTICS[place]] or false
    end
    return
  end
  numbers[values[1]] = cells.value(whole, declaration.kind) or false
  local ops = declaration.kind == "sum" and totals.ops and covered(totals, "ops", declaration.name)
  if ops and ops > 0 then
    numbers[values[2]] = whole.total / ops
  end
end

---@param declaration gcm.Declaration
---@param whole? gcm.Cell
---@param totals gcm.Totals
---@param outline gcm.ScopeOutline
local function set_tables(declaration, whole, totals, outline)
  local name = declaration.name
  if declaration.kind == "table" then
    local kept = ordered_rows(declaration, totals.data[name] or {})
    local omitted = totals.omitted and totals.omitted[name]
    -- Each run has counted its own up to `top`.
    if omitted and declaration.top then
      omitted = math.min(omitted, declaration.top - #kept)
    end
    put(outline, "tables", name, kept)
    put(outline, "omitted", name, omitted ~= 0 and omitted)
  elseif declaration.columns then
    put(outline, "tables", name, keyed_rows(declaration, totals.data[name] or NO_CELLS))
  end
  if whole and declaration.kind == "histogram" then
    put(outline, "histograms", name, histogram.bars(whole, declaration.unit))
  end
end

---@param name? string
---@param outline gcm.ScopeOutline
---@return string?
function Renderer:why_missing(name, outline)
  return outline.missing and outline.missing[name] or self.absent[name]
end

---@param ratio gcm.Declaration
---@param operand string
---@param other string
---@param totals gcm.Totals
---@param numbers gcm.Numbers
---@param outline gcm.ScopeOutline
---@return number|false|nil
function Renderer:operand(ratio, operand, other, totals, numbers, outline)
  ---@type number|false|nil, string|false|nil
  local value, why = numbers[operand], nil
  if NO_MEASURE[operand] then
    value = covered(totals, operand, self.owners[other])
    why = not value and NO_MEASURE[operand]
  elseif value == nil then
    -- A value per operation is missing along with its sum.
    why = self:why_missing(operand, outline) or self:why_missing(operand:match("^(.+)%.per_op$"), outline)
    why = why or NO_MEASURE.ops
  end
  if why then
    put(outline, "missing", ratio.name, why)
  end
  return value
end

---@param ratio gcm.Declaration
---@param totals gcm.Totals
---@param numbers gcm.Numbers
---@param outline gcm.ScopeOutline
function Renderer:set_ratio(ratio, totals, numbers, outline)
  local above, below = ratio.numerator, ratio.denominator
  ---@cast above string
  ---@cast below string
  local numerator = self:operand(ratio, above, below, totals, numbers, outline)
  local denominator = numerator ~= nil and self:operand(ratio, below, above, totals, numbers, outline)
  if numerator == nil or denominator == nil then
    return
  end
  if totals.runs > 1 and not NO_MEASURE[above] and not NO_MEASURE[below] then
    local first, second = totals.missing[self.owners[above]] or {}, totals.missing[self.owners[below]] or {}
    if first.runs ~= second.runs or first.wall ~= second.wall then
      local why = ("%s and %s were not measured in the same runs"):format(above, below)
      return put(outline, "missing", ratio.name, why)
    end
  end
  local scale = self.scales[ratio]
  numbers[ratio.name] = numerator and denominator and denominator ~= 0 and numerator / denominator * scale
end

---The outline lacks the scope's name and notes.
---@param totals gcm.Totals
---@param numbers? gcm.Numbers an empty table to fill
---@return gcm.Numbers
---@return gcm.ScopeOutline
function Renderer:figures(totals, numbers)
  numbers = numbers or {}
  local outline = { wall = totals.wall }
  for name, gap in next, totals.missing do
    put(outline, "missing", name, gap.runs >= totals.runs and gap.why)
  end
  for _, step in ipairs(self.instruments) do
    local declaration = step.declaration
    local why = outline.missing and outline.missing[declaration.name]
    local whole = not why and step.values[1] and cells.fold(totals.data[declaration.name] or NO_CELLS) or nil
    if whole then
      set_values(step, whole, totals, numbers)
    end
    if self.with_tables and not why and not declaration.hidden then
      set_tables(declaration, whole, totals, outline)
    end
    -- A script can also say that one statistic of a histogram is missing.
    if why or step.names[2] and (outline.missing or next(self.absent)) then
      for _, name in ipairs(step.names) do
        put(outline, "missing", name, not self:why_missing(name, outline) and why)
        if self:why_missing(name, outline) then
          numbers[name] = nil
        end
      end
    end
  end
  for _, ratio in ipairs(self.ratios) do
    if not self:why_missing(ratio.name, outline) then
      self:set_ratio(ratio, totals, numbers, outline)
    end
  end
  return numbers, outline
end

---Makes a scope's result of its parts, and takes over the outline.
---@param numbers gcm.Numbers
---@param outline gcm.ScopeOutline
---@return gcm.ScopeResult
function Renderer:expand(numbers, outline)
  local values, missing = {}, {}
  for _, kind in ipairs(self.values) do
    local number = numbers[kind.name]
    if number ~= nil then
      values[kind.name] = { value = number or nil, unit = kind.unit, better = kind.better }
    end
  end
  for _, reasons in ipairs { self.absent, outline.missing } do
    for name, why in pairs(reasons) do
      missing[name] = not self.hidden[name] and why or nil
    end
  end
  return {
    scope = outline.scope,
    wall = outline.wall,
    values = values,
    tables = outline.tables or {},
    omitted = outline.omitted,
    histograms = outline.histograms or {},
    missing = missing,
    notes = outline.notes or {},
  }
end

return Renderer

-- A state is what some runs add up to. States merge in any order and grouping to the same total.
local cells = require "gcm.result.cells"
local rows = require "gcm.result.rows"
local tables = require "gcm.util.tables"

---@alias gcm.Gap {why: string, runs: integer, wall?: integer, ops?: integer} the runs that lack a value

---What the instruments hold for one scope.
---@class gcm.Totals
---@field runs integer
---@field wall? integer
---@field ops? integer
---@field data table<string, table[]> the cells or rows of each instrument
---@field missing table<string, gcm.Gap>
---@field omitted? table<string, integer> how many rows of each table were not kept, as no output needs them

---@class gcm.Run
---@field name string
---@field started? integer
---@field results gcm.ScopeResult[] its total, then its scopes

---@class gcm.State
---@field metrics gcm.MetricInfo[]
---@field instruments gcm.Declaration[]
---@field inputs gcm.Input[]
---@field warnings string[]
---@field runs gcm.Run[]
---@field total gcm.Totals
---@field concluding string[] the metrics whose m:conclude has what it reads from every run
---@field partial? boolean
---@field is_followed? boolean its one run has the total so far, and the latest interval
---@field report? boolean its metrics were not asked for, so those without any value are not shown

local states = {}

---@return gcm.State
function states.new()
  local total = { runs = 0, data = {}, missing = {} }
  return {
    metrics = {},
    instruments = {},
    inputs = {},
    warnings = {},
    runs = {},
    total = total,
    concluding = {},
  }
end

---@generic T: table
---@param list T[]
---@return table<string, T>
local function by_name(list)
  local map = {}
  for _, item in ipairs(list) do
    map[rawget(item, "name")] = item
  end
  return map
end

---@param into {runs: integer, wall?: integer, ops?: integer}
---@param more {runs: integer, wall?: integer, ops?: integer}
local function add_extent(into, more)
  into.runs = into.runs + more.runs
  into.wall = more.wall and (into.wall or 0) + more.wall or into.wall
  into.ops = more.ops and (into.ops or 0) + more.ops or into.ops
end

---Among several runs, a row says which one it is from.
---@param state gcm.State
local function label_rows(state)
  if #state.runs ~= 1 then
    return
  end
  for _, declaration in ipairs(state.instruments) do
    local list = state.total.data[declaration.name]
    if list and declaration.kind == "table" and not declaration.merge then
      local labelled = {}
      for i, row in ipairs(list) do
        labelled[i] = tables.copy(row)
        labelled[i].input = row.input or state.runs[1].name
      end
      state.total.data[declaration.name] = labelled
    end
  end
end

---@param declaration gcm.Declaration
---@return string
local function shape_of(declaration)
  local words = { declaration.kind, declaration.unit }
  for _, key in ipairs(declaration.by or {}) do
    table.insert(words, "by " .. key.name)
  end
  return table.concat(words, " ")
end

---An instrument that only some runs have made is missing in the others.
---@param state gcm.State
---@param declarations gcm.Declaration[] of the other state
local function take_instruments(state, declarations)
  local known, total = by_name(state.instruments), state.total
  for _, declaration in ipairs(declarations) do
    if not known[declaration.name] then
      table.insert(state.instruments, declaration)
      local gap = { why = "it was not measured", runs = total.runs, wall = total.wall, ops = total.ops }
      total.missing[declaration.name] = total.missing[declaration.name] or gap
    end
  end
end

---@param into gcm.Totals
---@param more gcm.Totals
---@param declarations gcm.Declaration[]
function states.merge_totals(into, more, declarations)
  add_extent(into, more)
  for name, gap in pairs(more.missing) do
    local known = into.missing[name] or { why = gap.why, runs = 0 }
    into.missing[name], known.why = known, known.why < gap.why and known.why or gap.why
    add_extent(known, gap)
  end
  for name, count in pairs(more.omitted or {}) do
    into.omitted = into.omitted or {}
    into.omitted[name] = (into.omitted[name] or 0) + count
  end
  for _, declaration in ipairs(declarations) do
    local data, added = into.data[declaration.name] or {}, more.data[declaration.name]
    into.data[declaration.name] = data
    if declaration.kind == "derived" then
      -- Such values do not add up. The engine derives it again, if it has the script.
      local why = "only its metric's script can derive it for several runs; put that on GCM_PATH"
      into.data[declaration.name] = {}
      into.missing[declaration.name] = { why = why, runs = into.runs, wall = into.wall, ops = into.ops }
    elseif added and declaration.kind ~= "table" then
      cells.merge(data, added)
    elseif added and declaration.merge then
      rows.merge(data, added, declaration.merge)
    elseif added then
      tables.append(data, added)
      if #data // 4 >= (declaration.top or declaration.thinned or math.huge) then
        rows.keep_top(data, declaration)
      end
    end
  end
end

---Merges `more` into `into`. The merged state takes over their parts, so neither may be used again.
---@param into gcm.State
---@param more gcm.State
---@return gcm.State? merged
---@return string? why not
function states.merge(into, more)
  local known = by_name(into.instruments)
  for _, declaration in ipairs(more.instruments) do
    local other = known[declaration.name]
    if other and shape_of(other) ~= shape_of(declaration) then
      local why = "`%s` is a %s in one run and a %s in another, so they cannot be totalled"
      return nil, why:format(declaration.name, shape_of(other), shape_of(declaration))
    end
  end
  if not into.runs[1] then
    into.metrics, into.instruments, into.total = more.metrics, more.instruments, more.total
    into.report, into.concluding = more.report, more.concluding
    into.is_followed = more.is_followed
  elseif more.runs[1] then
    into.report = into.report and more.report
    into.concluding = tables.filter(into.concluding, function(name)
      return tables.find(more.concluding, name)
    end)
    label_rows(into)
    label_rows(more)
    local metrics = by_name(into.metrics)
    for _, metric in ipairs(more.metrics) do
      if not metrics[metric.name] then
        table.insert(into.metrics, metric)
      end
    end
    take_instruments(into, more.instruments)
    take_instruments(more, into.instruments)
    states.merge_totals(into.total, more.total, into.instruments)
  end
  tables.append(into.runs, more.runs)
  tables.append(into.inputs, more.inputs)
  tables.append(into.warnings, more.warnings)
  into.partial = into.partial or more.partial
  return into
end

return states

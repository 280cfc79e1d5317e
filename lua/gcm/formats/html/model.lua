-- What the page is given of a result: its total, with every table bounded.
local display = require "gcm.result.display"
local findings = require "gcm.result.findings"
local flame = require "gcm.formats.html.flame"
local json = require "gcm.json"
local names = require "gcm.result.names"
local runs = require "gcm.formats.html.runs"
local scope_list = require "gcm.result.scope_list"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"
local thinning = require "gcm.result.thinning"

local TEXT_WIDTH, NOTE_WIDTH = 500, 1000
local LISTED = 50
local SECOND = 1000000000
local MOST_MEMBERS = 32

-- Scripts and saved results of version 0.1.0 did not say which tables are those of the pauses.
local UNDECLARED_TIMELINES = {
  ["pause.longest"] = "pause",
  ["pause.timeline"] = "pause",
  ["why"] = "pause",
  ["why.threads"] = "pause",
  ["why.worst"] = "pause",
}

---The label of each run of the result that is being modelled.
---@type table<string, string>
local labels = {}

---@param value any
---@param width? integer
---@return any
local function safe(value, width)
  if type(value) == "string" then
    return text.shortened(text.printable(value), width or TEXT_WIDTH)
  elseif type(value) ~= "table" then
    return value == nil and json.null or value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = safe(item, width)
  end
  return copy
end

---@param list any[]
---@return any[]
local function listed(list)
  local first = safe(table.move(list, 1, LISTED, 1, {}), NOTE_WIDTH)
  if type(list[LISTED + 1]) == "string" then
    first[LISTED + 1] = ("and %d more"):format(#list - LISTED)
  end
  return first
end

---A small record or list goes to the page as it is, and a large one as text.
---@param column string
---@param value any
---@return any
local function cell_of(column, value)
  if column == "input" and labels[value] then
    return labels[value]
  elseif type(value) == "table" and column ~= "lanes" and #json.encode(value) > MOST_MEMBERS * 64 then
    return safe(display.cell(value))
  end
  return safe(value)
end

---A row is a list of cells. `groups` tells, for each row that stands for others, how many there are,
---their total length, and their first and last time.
---@param columns gcm.Column[]
---@param rows table[] all of them
---@param kept table[]
---@return table
local function table_of(columns, rows, kept)
  local lists, groups, count = {}, {}, 0
  for _, row in ipairs(rows) do
    count = count + (math.type(row.stands_for) == "integer" and row.stands_for or 1)
  end
  for i, row in ipairs(kept) do
    lists[i] = {}
    for j, column in ipairs(columns) do
      lists[i][j] = cell_of(column.name, row[column.name])
    end
    groups[i] = {}
    if math.type(row.stands_for) then
      groups[i] = { row.stands_for, safe(row.stands_for_time), safe(row.stands_from), safe(row.stands_to) }
    end
  end
  return { columns = safe(columns), rows = lists, groups = groups, count = count }
end

---@param declaration gcm.Declaration
---@param rows table[]
---@param limit integer
---@return table
local function bounded_table(declaration, rows, limit)
  local columns = display.columns(declaration, rows)
  local time, rank, smallest = thinning.axes(columns, declaration.sort)
  if declaration.top or not time then
    local share = rows[1].lanes and 100 or declaration.timeline and 1 or 4
    return table_of(columns, rows, table.move(rows, 1, math.max(limit // share, 1), 1, {}))
  end
  return table_of(columns, rows, thinning.thin(rows, limit, time, rank, smallest))
end

---@param declaration gcm.Declaration
---@param total gcm.ScopeResult
---@param limit integer
---@return table
local function instrument_of(declaration, total, limit)
  local name, values = declaration.name, {}
  for _, value in ipairs(names.values(declaration)) do
    local entry = total.values[value]
    if entry then
      table.insert(values, { name = display.name(value), value = entry.value, unit = entry.unit })
    end
  end
  local instrument = safe({
    name = name,
    kind = declaration.kind,
    unit = declaration.unit,
    help = declaration.help,
    keys = declaration.by,
    findings = declaration.findings,
    timeline = declaration.timeline or UNDECLARED_TIMELINES[name],
    ranked = declaration.top and (declaration.sort or ""):match("[^%s,+-][^%s,]*"),
    values = values,
    missing = total.missing[name],
    bars = total.histograms and total.histograms[name],
  }, NOTE_WIDTH)
  local rows = total.tables[name]
  if rows and rows[1] and declaration.kind == "stacks" then
    instrument.flame = flame(rows, 2 * limit, safe)
  elseif rows and rows[1] then
    instrument.table = bounded_table(declaration, rows, limit)
    instrument.table.count = instrument.table.count + display.row_count(total, name) - #rows
  end
  return instrument
end

---A row for each scope of --by and each run, with a metric's values as its columns.
---@param result gcm.Result
---@param metric string
---@param limit integer
---@return table?
local function scopes_of(result, metric, limit)
  local columns, rows, rank = { { name = "scope" } }, {}, nil
  local first = result.results[2]
  if first and first.scope.start then
    tables.append(columns, { { name = "start", unit = "time" }, { name = "input" }, { name = "pid" } })
  end
  local units, values = scope_list.units(result.results), {}
  for _, name in ipairs(display.value_order(result, metric)) do
    local column = scope_list.column(result.results, name)
    if scope_list.has_any(result.results, column) then
      values[name] = column
      table.insert(columns, { name = name, unit = units[name] })
      if not rank or (name:find("%.max$") and not rank:find("%.max$")) then
        rank = name
      end
    end
  end
  if not rank then
    return nil
  end
  local outlines = scope_list.outlines(result.results)
  for index = 2, #outlines do
    local name = tables.copy(outlines[index].scope)
    name.input = labels[name.input]
    local row = { scope = display.scope(name), start = name.start, input = name.input, pid = name.pid }
    for value, column in pairs(values) do
      row[value] = column[index] or nil
    end
    rows[#rows + 1] = row
    if #rows >= 2 * limit or index == #outlines then
      rows = thinning.thin(rows, limit // 2, "start", rank)
    end
  end
  local scopes = table_of(columns, rows, rows)
  return { name = metric .. " by scope", kind = "scopes", values = {}, table = scopes, ranked = rank }
end

---Findings name times in the writer's zone, so the page uses it too, wherever it is opened.
---@param unix integer ns since 1970
---@return {name: string, offset: integer} zone with its offset in seconds
local function zone_at(unix)
  local sign, hours, minutes, name = tostring(os.date("%z %Z", unix // SECOND)):match("^(.)(%d%d)(%d%d) (.*)")
  local offset = 3600 * tonumber(hours) + 60 * tonumber(minutes)
  return { name = name, offset = sign == "-" and -offset or offset }
end

---@param result gcm.Result
---@return gcm.Finding[]
local function findings_of(result)
  local ranked = listed(findings.ranked(result))
  for _, finding in ipairs(ranked) do
    finding.input = labels[finding.input] or finding.input
  end
  return ranked
end

---@param result gcm.Result
---@param limit integer rows of a table
---@return table
return function(result, limit)
  local total, metrics, events = result.results[1], {}, 0
  local all_runs = runs.of(result)
  labels = all_runs.labels
  for i, metric in ipairs(result.metrics) do
    local instruments = {}
    for _, declaration in ipairs(result.instruments) do
      if declaration.metric == metric.name then
        table.insert(instruments, instrument_of(declaration, total, limit))
      end
    end
    instruments[#instruments + 1] = scopes_of(result, metric.name, limit)
    metrics[i] =
      { name = safe(metric.name), description = safe(metric.description), instruments = instruments }
  end
  for _, input in ipairs(result.inputs) do
    events = events + (input.events or 0)
  end
  return {
    inputs = listed(result.inputs),
    runs = all_runs.count,
    traces = all_runs.traces,
    events = events,
    started = result.started
      and { seconds = result.started // SECOND, nanoseconds = result.started % SECOND },
    zone = zone_at(result.started or 0),
    findings = findings_of(result),
    wall = total.wall,
    notes = listed(total.notes),
    warnings = listed(result.warnings),
    budgets = listed(result.budgets or {}),
    metrics = metrics,
  }
end

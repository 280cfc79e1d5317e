-- A metric's values per scope, and their spread across iterations or runs.
local display = require "gcm.result.display"
local names = require "gcm.result.names"
local scope_list = require "gcm.result.scope_list"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

local scopes = {}

local COLUMN_LIMIT = 8
local SHOWN_RUNS = 20
local HEADLINE_STATISTICS = { count = true, total = true, max = true }

---@alias gcm.ScopeColumn {name: string, unit: string, values: table<integer, number|false>}

---These values get a column. A histogram has too many to show them all.
---@param result gcm.Result
---@param metric string
---@return gcm.ScopeColumn[]
local function headline_columns(result, metric)
  local units, chosen = scope_list.units(result.results), {}
  for _, declaration in ipairs(result.instruments) do
    if declaration.metric == metric then
      for _, name in ipairs(names.values(declaration)) do
        local is_headline = declaration.kind ~= "histogram" or HEADLINE_STATISTICS[name:match("[^.]*$")]
        local values = is_headline and scope_list.column(result.results, name)
        if values and scope_list.has_any(result.results, values) then
          table.insert(chosen, { name = name, unit = units[name], values = values })
        end
      end
    end
  end
  return chosen
end

---Of very many runs, only those that are worst in one value are shown.
---@param results gcm.ScopeResult[]
---@param columns gcm.ScopeColumn[]
---@param limit integer
---@return integer[] indexes of the scopes to show
---@return string? remark
local function scopes_to_show(results, columns, limit)
  local indexes, last = {}, results[#results].scope
  for index = 2, #results do
    indexes[index - 1] = index
  end
  if #indexes <= limit or last.start or last.pid then
    return indexes
  end
  local ranking = columns[1]
  for i = #columns, 1, -1 do
    ranking = columns[i].name:find("%.max$") and columns[i] or ranking
  end
  local badness = {}
  for _, index in ipairs(indexes) do
    local entry = results[index].values[ranking.name] or {}
    badness[index] = entry.value and (entry.better == "higher" and -entry.value or entry.value) or -math.huge
  end
  table.sort(indexes, function(a, b)
    return badness[a] > badness[b]
      or (badness[a] == badness[b] and results[a].scope.input < results[b].scope.input)
  end)
  local remark = ("the %d of %d runs with the worst %s (--rows shows more)"):format(
    limit,
    #indexes,
    ranking.name
  )
  return table.move(indexes, 1, limit, 1, {}), text.printable(remark)
end

---The rows are packed, since there can be hundreds of thousands.
---@param page gcm.Page
---@param result gcm.Result
---@param shown integer[]
---@param columns gcm.ScopeColumn[]
local function write_grid(page, result, shown, columns)
  local packed = require "gcm.native.packed"
  local layout, rows, row = { { left = true } }, packed.new(), {}
  for i, column in ipairs(columns) do
    layout[i + 1] = { heading = display.name(column.name) }
  end
  local outlines = scope_list.outlines(result.results)
  for _, index in ipairs(shown) do
    local outline = outlines[index]
    row[1] = display.scope(outline.scope, result)
    for i = 1, #columns do
      local column = columns[i]
      local value = column.values[index]
      if value ~= nil then
        row[i + 1] = display.cell(value or nil, column.unit)
      else
        row[i + 1] = outline.missing and outline.missing[column.name] and "missing" or "-"
      end
    end
    packed.append(rows, row)
  end
  page:line()
  page:grid(layout, rows, "  ")
end

---@param page gcm.Page
---@param title string
---@param spreads table<string, gcm.Spread>
---@param columns gcm.ScopeColumn[]
local function write_summary(page, title, spreads, columns)
  local rows = {}
  for _, column in ipairs(columns) do
    local name, unit = column.name, column.unit
    local spread = spreads[name]
    rows[#rows + 1] = spread
      and {
        display.name(name),
        display.cell(spread.median, unit),
        display.cell(spread.low, unit),
        display.cell(spread.high, unit),
        tostring(spread.n),
      }
  end
  if rows[1] then
    page:line()
    page:grid({
      { heading = title, left = true },
      { heading = "median" },
      { heading = "low" },
      { heading = "high" },
      { heading = "n" },
    }, rows, "  ")
  end
end

---@param page gcm.Page
---@param result gcm.Result
---@param metric string
---@param limit? integer
function scopes.write(page, result, metric, limit)
  local columns = result.results[2] and headline_columns(result, metric) or {}
  if not columns[1] then
    return
  end
  local shown, remark = scopes_to_show(result.results, columns, limit or SHOWN_RUNS)
  for first = 1, #columns, COLUMN_LIMIT do
    local some = table.move(columns, first, math.min(#columns, first + COLUMN_LIMIT - 1), 1, {})
    write_grid(page, result, shown, some)
  end
  if remark then
    page:line("  " .. page:styled("faint", remark))
  end
  local summaries = result.summaries or { [""] = result.summary }
  for _, name in ipairs(tables.sorted_keys(summaries)) do
    write_summary(page, text.printable(name), summaries[name], columns)
  end
end

return scopes

-- A metric's values per scope, and their spread across iterations or runs.
local display = require "gcm.result.display"
local names = require "gcm.result.names"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

local scopes = {}

local COLUMN_LIMIT = 8
local SHOWN_RUNS = 20
local HEADLINE_STATISTICS = { count = true, total = true, max = true }

---These values get a column. A histogram has too many to show them all.
---@param result gcm.Result
---@param metric string
---@return string[]
local function headline_values(result, metric)
  local present, chosen = {}, {}
  for i = 2, #result.results do
    for name, entry in pairs(result.results[i].values) do
      present[name] = present[name] or entry.value ~= nil
    end
  end
  for _, declaration in ipairs(result.instruments) do
    if declaration.metric == metric then
      for _, name in ipairs(names.values(declaration)) do
        local is_headline = declaration.kind ~= "histogram" or HEADLINE_STATISTICS[name:match("[^.]*$")]
        if is_headline and present[name] then
          table.insert(chosen, name)
        end
      end
    end
  end
  return chosen
end

---Of very many runs, only those that are worst in one value are shown.
---@param result gcm.Result
---@param values string[]
---@param limit integer
---@return gcm.ScopeResult[] shown
---@return string? remark
local function scopes_to_show(result, values, limit)
  local list = table.move(result.results, 2, #result.results, 1, {})
  local last = list[#list].scope
  if #list <= limit or last.start or last.pid then
    return list
  end
  local ranking = values[1]
  for i = #values, 1, -1 do
    ranking = values[i]:find("%.max$") and values[i] or ranking
  end
  ---@param scope gcm.ScopeResult
  ---@return number
  local function badness(scope)
    local entry = scope.values[ranking]
    return entry and entry.value and (entry.better == "higher" and -entry.value or entry.value) or -math.huge
  end
  table.sort(list, function(a, b)
    return badness(a) > badness(b) or (badness(a) == badness(b) and a.scope.input < b.scope.input)
  end)
  local remark = ("the %d of %d runs with the worst %s (--rows shows more)"):format(limit, #list, ranking)
  return table.move(list, 1, limit, 1, {}), text.printable(remark)
end

---@param page gcm.Page
---@param shown gcm.ScopeResult[]
---@param values string[]
local function write_grid(page, shown, values)
  local columns, rows = { { left = true } }, {}
  for i, name in ipairs(values) do
    columns[i + 1] = { heading = display.name(name) }
  end
  for i, scope in ipairs(shown) do
    rows[i] = { display.scope(scope.scope, page.started, page.length) }
    for j, name in ipairs(values) do
      local entry = scope.values[name]
      rows[i][j + 1] = entry and display.cell(entry.value, entry.unit)
        or scope.missing[name] and "missing"
        or "-"
    end
  end
  page:line()
  page:grid(columns, rows, "  ")
end

---@param page gcm.Page
---@param title string
---@param spreads table<string, gcm.Spread>
---@param values string[]
---@param units table<string, string>
local function write_summary(page, title, spreads, values, units)
  local rows = {}
  for _, name in ipairs(values) do
    local spread, unit = spreads[name], units[name]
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
  local values, units = headline_values(result, metric), {}
  if not values[1] then
    return
  end
  local shown, remark = scopes_to_show(result, values, limit or SHOWN_RUNS)
  for first = 1, #values, COLUMN_LIMIT do
    write_grid(page, shown, table.move(values, first, math.min(#values, first + COLUMN_LIMIT - 1), 1, {}))
  end
  if remark then
    page:line("  " .. page:styled("faint", remark))
  end
  for _, scope in ipairs(result.results) do
    for _, name in ipairs(values) do
      units[name] = units[name] or scope.values[name] and scope.values[name].unit
    end
  end
  local summaries = result.summaries or { [""] = result.summary }
  for _, name in ipairs(tables.sorted_keys(summaries)) do
    write_summary(page, text.printable(name), summaries[name], values, units)
  end
end

return scopes

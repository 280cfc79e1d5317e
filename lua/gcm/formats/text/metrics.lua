-- A section for each metric, with all its values and tables.
local display = require "gcm.result.display"
local names = require "gcm.result.names"
local scopes = require "gcm.formats.text.scopes"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"
local units = require "gcm.util.units"
local write_table = require "gcm.formats.text.tables"

local BAR_WIDTH = 32
local EIGHTHS = { "▏", "▎", "▍", "▌", "▋", "▊", "▉" }

---@param page gcm.Page
---@param bars {from: number, to: number, count: integer}[]
---@param unit string
local function write_bars(page, bars, unit)
  local rows = {}
  local most = 0
  for _, bar in ipairs(bars) do
    most = math.max(most, bar.count)
  end
  for i, bar in ipairs(bars) do
    local eighths = math.ceil(bar.count / most * BAR_WIDTH * 8)
    local from = units.format(bar.from, unit):gsub("%.0+ ", " ")
    local to = units.format(bar.to, unit):gsub("%.0+ ", " ")
    rows[i] = {
      from,
      "–",
      to,
      units.format(bar.count, "count"),
      ("█"):rep(eighths // 8) .. (EIGHTHS[eighths % 8] or ""),
    }
  end
  page:line()
  page:grid({ {}, {}, {}, {}, { left = true, style = "accent" } }, rows, "    ")
end

---@param page gcm.Page
---@param total gcm.ScopeResult
---@param histograms gcm.Declaration[]
local function write_histograms(page, total, histograms)
  local columns, rows = { { left = true } }, {}
  for i, statistic in ipairs(names.STATISTICS) do
    columns[i + 1] = { heading = statistic }
  end
  for i, declaration in ipairs(histograms) do
    rows[i] = { display.name(declaration.name) }
    for j, name in ipairs(names.values(declaration)) do
      local entry = total.values[name]
      rows[i][j + 1] = entry and display.cell(entry.value, entry.unit) or "missing"
    end
  end
  page:grid(columns, rows, "  ")
  local bars = total.histograms[histograms[1].name]
  if bars and bars[2] then
    write_bars(page, bars, histograms[1].unit)
  end
end

---@param page gcm.Page
---@param result gcm.Result
---@param declarations gcm.Declaration[]
local function write_values(page, result, declarations)
  local total = result.results[1]
  local histograms, rows = {}, {}
  for _, declaration in ipairs(declarations) do
    if declaration.kind ~= "histogram" then
      for i, name in ipairs(names.values(declaration)) do
        local entry = total.values[name]
        local help = text.printable(i == 1 and declaration.help or "")
        if entry then
          table.insert(rows, { display.name(name), display.cell_in(result, entry.value, entry.unit), help })
        end
      end
    elseif not total.missing[declaration.name] then
      table.insert(histograms, declaration)
    end
  end
  if histograms[1] then
    write_histograms(page, total, histograms)
  end
  if histograms[1] and rows[1] then
    page:line()
  end
  page:grid({ { left = true }, {}, { left = true, style = "faint" } }, rows, "  ")
end

---@param page gcm.Page
---@param total gcm.ScopeResult
---@param declarations gcm.Declaration[]
---@param explained table<string, true> the names that have been dealt with
local function write_missing(page, total, declarations, explained)
  local reasons, lacking = {}, {}
  for _, declaration in ipairs(declarations) do
    for i, name in ipairs(names.of(declaration)) do
      local why = total.missing[name]
      if why and not explained[name] and (i == 1 or why ~= total.missing[declaration.name]) then
        if not lacking[why] then
          table.insert(reasons, why)
        end
        lacking[why] = (lacking[why] and lacking[why] .. ", " or "") .. display.name(name)
      end
      explained[name] = true
    end
  end
  for _, why in ipairs(reasons) do
    page:paragraph(("%s: missing, as %s"):format(lacking[why], text.printable(why)), "  ", "warning")
  end
end

---A single row without keys only repeats the instrument's own values.
---@param declaration gcm.Declaration
---@param rows table[]
---@return boolean
local function adds_detail(declaration, rows)
  for _, key in ipairs(declaration.by or {}) do
    if rows[1][key.name] ~= nil then
      return true
    end
  end
  return not declaration.by or rows[2] ~= nil
end

---@param page gcm.Page
---@param result gcm.Result
---@param limit? integer of the rows of each table
return function(page, result, limit)
  local total = result.results[1]
  local explained = {}
  for _, metric in ipairs(result.metrics) do
    local declarations = tables.filter(result.instruments, function(declaration)
      return declaration.metric == metric.name
    end)
    page:line()
    page:line(page:styled("title", text.printable(metric.name)) .. ": " .. text.printable(metric.description))
    write_values(page, result, declarations)
    write_missing(page, total, declarations, explained)
    for _, declaration in ipairs(declarations) do
      local rows = total.tables[declaration.name]
      if rows and rows[1] and not declaration.findings and adds_detail(declaration, rows) then
        write_table(page, result, declaration, limit)
      end
    end
    scopes.write(page, result, metric.name, limit)
  end
  local undeclared = {}
  for _, name in ipairs(tables.sorted_keys(total.missing)) do
    if not explained[name] then
      table.insert(undeclared, { name = name })
    end
  end
  write_missing(page, total, undeclared, explained)
end

-- The result for people.
local Page = require "gcm.formats.text.page"
local display = require "gcm.result.display"
local names = require "gcm.result.names"
local scopes = require "gcm.formats.text.scopes"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"
local units = require "gcm.util.units"
local write_table = require "gcm.formats.text.tables"

local BAR_WIDTH = 32
local EIGHTHS = { "▏", "▎", "▍", "▌", "▋", "▊", "▉" }
local LISTED_INPUTS = 8

---@param input gcm.Input
---@return string? flaws
local function flaws_of(input)
  local flaws = { input.error and "unreadable" }
  if (input.lost or 0) > 0 then
    table.insert(flaws, units.format(input.lost, "count") .. " lost")
  end
  if input.truncated then
    table.insert(flaws, "cut short")
  end
  return flaws[1] and table.concat(flaws, ", ")
end

---@param page gcm.Page
---@param facts string
---@param flaws? string
local function write_input_line(page, facts, flaws)
  local warning = flaws and " " .. page:styled("warning", "(" .. flaws .. ")")
  page:line(page:styled("faint", text.printable(facts)) .. (warning or ""))
end

---@param page gcm.Page
---@param result gcm.Result
local function write_inputs(page, result)
  if #result.inputs <= LISTED_INPUTS then
    for _, input in ipairs(result.inputs) do
      local facts = input.kind and (" %s, %s"):format(input.kind, text.counted(input.events, "event"))
      write_input_line(page, input.path .. ":" .. (facts or ""), flaws_of(input))
    end
  else
    local events, flawed = 0, #tables.filter(result.inputs, flaws_of)
    for _, input in ipairs(result.inputs) do
      events = events + (input.events or 0)
    end
    local facts = text.counted(#result.inputs, "file") .. ", " .. text.counted(events, "event")
    write_input_line(page, facts, flawed > 0 and flawed .. " cut, lossy or unreadable" or nil)
  end
  if result.partial then
    page:line(page:styled("warning", "partial: the reading was interrupted"))
  end
end

---@param page gcm.Page
---@param bars {from: number, to: number, count: integer}[]
---@param unit string
local function write_bars(page, bars, unit)
  local most, rows = 0, {}
  for _, bar in ipairs(bars) do
    most = math.max(most, bar.count)
  end
  for i, bar in ipairs(bars) do
    local eighths = math.ceil(bar.count / most * BAR_WIDTH * 8)
    local from, to =
      units.format(bar.from, unit):gsub("%.0+ ", " "), units.format(bar.to, unit):gsub("%.0+ ", " ")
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
---@param total gcm.ScopeResult
---@param declarations gcm.Declaration[]
local function write_values(page, total, declarations)
  local histograms, rows = {}, {}
  for _, declaration in ipairs(declarations) do
    local is_histogram = declaration.kind == "histogram"
    if is_histogram and not total.missing[declaration.name] then
      table.insert(histograms, declaration)
    end
    for i, name in ipairs(is_histogram and {} or names.values(declaration)) do
      local entry, help = total.values[name], i == 1 and declaration.help or ""
      if entry then
        table.insert(
          rows,
          { display.name(name), display.cell(entry.value, entry.unit), text.printable(help) }
        )
      end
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
---@param told table<string, true> the names already dealt with
local function write_missing(page, total, declarations, told)
  local reasons, lacking = {}, {}
  for _, declaration in ipairs(declarations) do
    for i, name in ipairs(names.of(declaration)) do
      local why = total.missing[name]
      if why and not told[name] and (i == 1 or why ~= total.missing[declaration.name]) then
        if not lacking[why] then
          table.insert(reasons, why)
        end
        lacking[why] = (lacking[why] and lacking[why] .. ", " or "") .. display.name(name)
      end
      told[name] = true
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
local function tells_more(declaration, rows)
  for _, key in ipairs(declaration.by or {}) do
    if rows[1][key.name] ~= nil then
      return true
    end
  end
  return not declaration.by or rows[2] ~= nil
end

local VERDICT_STYLES = { pass = "good", fail = "bad", unknown = "warning" }

---@type gcm.Writer
return function(result, write, options)
  local page, total, told = Page.new(write, options), result.results[1], {}
  write_inputs(page, result)
  for _, note in ipairs(total.notes) do
    page:line()
    page:paragraph(text.printable(note), "", "title")
  end
  for _, metric in ipairs(result.metrics) do
    local declarations = {}
    for _, declaration in ipairs(result.instruments) do
      if declaration.metric == metric.name then
        table.insert(declarations, declaration)
      end
    end
    page:line()
    page:line(page:styled("title", text.printable(metric.name)) .. ": " .. text.printable(metric.description))
    write_values(page, total, declarations)
    write_missing(page, total, declarations, told)
    for _, declaration in ipairs(declarations) do
      local rows = total.tables[declaration.name]
      if rows and rows[1] and tells_more(declaration, rows) then
        write_table(page, declaration, rows, options.rows, display.row_count(total, declaration.name))
      end
    end
    scopes.write(page, result, metric.name, options.rows)
  end
  local undeclared = {}
  for _, name in ipairs(tables.sorted_keys(total.missing)) do
    if not told[name] then
      table.insert(undeclared, { name = name })
    end
  end
  write_missing(page, total, undeclared, told)
  for i, verdict in ipairs(result.budgets or {}) do
    write(i == 1 and "\n" or "")
    page:line(page:styled(VERDICT_STYLES[verdict.outcome], text.printable(verdict.message:match("[^\n]*"))))
  end
end

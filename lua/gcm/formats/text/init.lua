-- The result for people.
local Page = require "gcm.formats.text.page"
local display = require "gcm.result.display"
local names = require "gcm.result.names"
local scopes = require "gcm.formats.text.scopes"
local text = require "gcm.text"
local units = require "gcm.units"
local write_table = require "gcm.formats.text.tables"

local BAR_WIDTH = 32
local EIGHTHS = { "▏", "▎", "▍", "▌", "▋", "▊", "▉" }
local LISTED_INPUTS = 8

---@param page gcm.Page
---@param result gcm.Result
local function write_inputs(page, result)
  local many = #result.inputs > LISTED_INPUTS
  local events, flawed = 0, 0
  for _, input in ipairs(result.inputs) do
    local flaws = {}
    flaws[#flaws + 1] = input.error and "unreadable"
    flaws[#flaws + 1] = (input.lost or 0) > 0 and units.format(input.lost, "count") .. " lost" or nil
    flaws[#flaws + 1] = input.truncated and "cut short" or nil
    events, flawed = events + (input.events or 0), flawed + (flaws[1] and 1 or 0)
    if not many then
      local facts = input.kind and (" %s, %s"):format(input.kind, text.counted(input.events, "event")) or ""
      local warning = flaws[1] and " " .. page:styled("warning", "(" .. table.concat(flaws, ", ") .. ")")
        or ""
      page:line(page:styled("faint", text.printable(input.path .. ":" .. facts)) .. warning)
    end
  end
  if many then
    local warning = flawed > 0 and page:styled("warning", (" (%d cut, lossy or unreadable)"):format(flawed))
      or ""
    page:line(
      page:styled("faint", text.counted(#result.inputs, "file") .. ", " .. text.counted(events, "event"))
        .. warning
    )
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
    histograms[#histograms + 1] = is_histogram and not total.missing[declaration.name] and declaration or nil
    for i, name in ipairs(is_histogram and {} or names.values(declaration)) do
      local entry, help = total.values[name], i == 1 and declaration.help or ""
      rows[#rows + 1] = entry
        and { display.name(name), display.cell(entry.value, entry.unit), text.printable(help) }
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
        reasons[#reasons + 1] = not lacking[why] and why or nil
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
      declarations[#declarations + 1] = declaration.metric == metric.name and declaration or nil
    end
    page:line()
    page:line(page:styled("title", text.printable(metric.name)) .. ": " .. text.printable(metric.description))
    write_values(page, total, declarations)
    write_missing(page, total, declarations, told)
    for _, declaration in ipairs(declarations) do
      local rows = total.tables[declaration.name]
      if rows and rows[1] and tells_more(declaration, rows) then
        write_table(page, declaration, rows, options.rows)
      end
    end
    scopes.write(page, result, metric.name, options.rows)
  end
  local undeclared = {}
  for _, name in ipairs(text.sorted_keys(total.missing)) do
    undeclared[#undeclared + 1] = not told[name] and { name = name } or nil
  end
  write_missing(page, total, undeclared, told)
  for i, verdict in ipairs(result.budgets or {}) do
    write(i == 1 and "\n" or "")
    page:line(page:styled(VERDICT_STYLES[verdict.outcome], text.printable(verdict.message:match("[^\n]*"))))
  end
end

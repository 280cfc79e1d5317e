-- What `gcm watch` shows to people: a row for each interval, and at last one for the total.
local display = require "gcm.result.display"
local names = require "gcm.result.names"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

local ROWS_PER_HEADING = 20
local NARROWEST = 9
local SHOWN_STATISTICS = { count = true, total = true, p99 = true, max = true }

---@param result gcm.Result
---@return string[] of a histogram, only the most telling
local function values_to_show(result)
  local shown = {}
  for _, declaration in ipairs(result.instruments) do
    for _, name in ipairs(names.values(declaration)) do
      local is_telling = declaration.kind ~= "histogram" or SHOWN_STATISTICS[name:match("[^.]*$")]
      if is_telling and result.results[1].values[name] then
        table.insert(shown, name)
      end
    end
  end
  return shown
end

---@param heading string
---@return integer
local function width_of(heading)
  return math.max(NARROWEST, text.width(heading))
end

---As many cells to a line as fit; further lines start below the first value.
---@param cells string[]
---@param headings string[]
---@param limit number
---@return string[]
local function lines_of(cells, headings, limit)
  local lines, indent = { "" }, (" "):rep(2 * (NARROWEST + 2))
  local used = 0
  for i, cell in ipairs(cells) do
    local width, gap = width_of(headings[i]), i > 1 and "  " or ""
    if i > 3 and used + #gap + width > limit then
      lines[#lines + 1], used, gap = indent, #indent, ""
    end
    lines[#lines] = lines[#lines] .. gap .. (" "):rep(width - text.width(cell)) .. cell
    used = used + #gap + width
  end
  return lines
end

---@param scope gcm.ScopeResult
---@param label string
---@param values string[]
---@return string[]
local function cells_of(scope, label, values)
  local cells = { label, display.cell(scope.wall, "ns") }
  for _, name in ipairs(values) do
    local entry = scope.values[name]
    table.insert(cells, entry and display.cell(entry.value, entry.unit) or "missing")
  end
  return cells
end

---@param page gcm.Page
---@param terminal_width? integer a row that is wider is folded, each part under its headings
---@return fun(result: gcm.Result, is_last: boolean)
return function(page, terminal_width)
  local limit, last_heading, rows, told, last_notes = terminal_width or math.huge, nil, 0, {}, {}

  ---@param result gcm.Result
  local function tell_missing(result)
    for _, declaration in ipairs(result.instruments) do
      local why = result.results[1].missing[declaration.name]
      local remark = why and ("%s is missing: %s"):format(declaration.name, why)
      if remark and not told[remark] then
        told[remark] = true
        page:line(page:styled("faint", text.printable(remark)))
      end
    end
  end

  ---@param cells string[]
  ---@param headings string[]
  local function write_row(cells, headings)
    local heading_lines = lines_of(headings, headings, limit)
    for i, line in ipairs(lines_of(cells, headings, limit)) do
      if heading_lines[2] or heading_lines[i] ~= last_heading or rows == ROWS_PER_HEADING then
        page:line(page:styled("faint", heading_lines[i]))
        last_heading, rows = heading_lines[i], 0
      end
      page:line(line)
    end
    rows = rows + 1
  end

  return function(result, is_last)
    local total, interval = result.results[1], result.results[2]
    local values, headings = values_to_show(result), { "time", "length" }
    for _, name in ipairs(values) do
      table.insert(headings, display.name(name))
    end
    tell_missing(result)
    write_row(cells_of(interval, os.date("%H:%M:%S") --[[@as string]], values), headings)
    for _, note in ipairs(interval.notes) do
      if not tables.find(last_notes, note) then
        page:line("  " .. text.printable(note))
      end
    end
    last_notes = interval.notes
    if is_last then
      write_row(cells_of(total, "total", values), headings)
    end
  end
end

-- What `gcm watch` shows to people: a row for each interval, and at last one for the total.
local display = require "gcm.result.display"
local names = require "gcm.result.names"
local text = require "gcm.text"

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

---@param cells string[]
---@param headings string[]
---@return string
local function row_of(cells, headings)
  local padded = {}
  for i, cell in ipairs(cells) do
    padded[i] = (" "):rep(math.max(NARROWEST, #headings[i]) - (utf8.len(cell) or #cell)) .. cell
  end
  return table.concat(padded, "  ")
end

---@param page gcm.Page
---@return fun(result: gcm.Result, is_last: boolean)
return function(page)
  local last_heading, rows, told = nil, 0, {}

  ---@param remark string
  local function tell_once(remark)
    if not told[remark] then
      told[remark] = true
      page:line(page:styled("faint", text.printable(remark)))
    end
  end

  return function(result, is_last)
    local total, interval = result.results[1], result.results[2]
    local values, headings = values_to_show(result), { "time", "length" }
    for _, name in ipairs(values) do
      table.insert(headings, display.name(name))
    end
    for _, declaration in ipairs(result.instruments) do
      if total.missing[declaration.name] then
        tell_once(("%s is missing: %s"):format(declaration.name, total.missing[declaration.name]))
      end
    end
    local heading = row_of(headings, headings)
    if heading ~= last_heading or rows == ROWS_PER_HEADING then
      page:line(page:styled("faint", heading))
      last_heading, rows = heading, 0
    end

    local function write_row(label, length, scope)
      local cells = { label, display.cell(length, "ns") }
      for _, name in ipairs(values) do
        local entry = scope.values[name]
        table.insert(cells, entry and display.cell(entry.value, entry.unit) or "missing")
      end
      page:line(row_of(cells, headings))
    end
    write_row(os.date("%H:%M:%S"), interval.wall, interval)
    rows = rows + 1
    for _, note in ipairs(interval.notes) do
      page:line("  " .. text.printable(note))
    end
    if is_last then
      write_row("total", total.wall, total)
    end
  end
end

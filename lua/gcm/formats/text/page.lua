-- Lines, aligned columns and colour for a terminal. Texts must be printable already.
local clock = require "gcm.util.clock"
local display = require "gcm.result.display"
local text = require "gcm.util.text"

---@class gcm.Page
---@field write fun(text: string)
---@field color boolean
---@field width integer
---@field started? integer the recording's start in ns since 1970, which makes times into times of day
---@field length? integer of the recording
local Page = {}
Page.__index = Page

local STYLES = { title = "1", faint = "2", good = "32", bad = "31", warning = "33", accent = "36" }

---@param write fun(text: string)
---@param options {color?: boolean, width?: integer}
---@return gcm.Page
function Page.new(write, options)
  return setmetatable({ write = write, color = options.color or false, width = options.width or 100 }, Page)
end

---@param style? string
---@param words string
---@return string
function Page:styled(style, words)
  return self.color and style and words ~= "" and ("\27[%sm%s\27[0m"):format(STYLES[style], words) or words
end

---@param line? string
function Page:line(line)
  self.write((line or "") .. "\n")
end

---@param value any
---@param unit? string
---@return string
function Page:cell(value, unit)
  if unit == "time" and type(value) == "number" then
    return clock.moment(value, self.started, self.length)
  end
  return display.cell(value, unit)
end

---Fills lines with pieces that are never broken.
---@param pieces string[]
---@param gap string between two pieces on a line
---@param indent string
---@param style? string
function Page:fill(pieces, gap, indent, style)
  local line = pieces[1]
  for index = 2, #pieces do
    local longer = line .. gap .. pieces[index]
    if text.width(indent .. longer) > self.width then
      self:line(indent .. self:styled(style, line))
      longer = pieces[index]
    end
    line = longer
  end
  if line then
    self:line(indent .. self:styled(style, line))
  end
end

---Breaks a text between words to fit the width.
---@param words string
---@param indent string
---@param style? string
function Page:paragraph(words, indent, style)
  local pieces = {}
  for word in words:gmatch("%S+") do
    table.insert(pieces, word)
  end
  self:fill(pieces, " ", indent, style)
end

---@alias gcm.GridColumn {heading?: string, left?: boolean, style?: string}

---@param columns gcm.GridColumn[]
---@param rows string[][]
---@param indent string
function Page:grid(columns, rows, indent)
  local widths, headings = {}, {}
  for i, column in ipairs(columns) do
    headings[i] = column.heading or ""
    widths[i] = text.width(headings[i])
    for _, row in ipairs(rows) do
      widths[i] = math.max(widths[i], text.width(row[i] or ""))
    end
  end
  for number = table.concat(headings) == "" and 1 or 0, #rows do
    local cells = {}
    for i, column in ipairs(columns) do
      local cell = (rows[number] or headings)[i] or ""
      local padding = (" "):rep(widths[i] - text.width(cell))
      cell = self:styled(number == 0 and "faint" or column.style, cell)
      cells[i] = column.left and cell .. padding or padding .. cell
    end
    local line = indent .. table.concat(cells, "  ")
    self:line(line:sub(1, #line - #line:reverse():match("^ *")))
  end
end

return Page

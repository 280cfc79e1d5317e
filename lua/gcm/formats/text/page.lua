-- Lines, aligned columns and colour for a terminal. Texts must be printable already.
local memo = require "gcm.util.memo"
local text = require "gcm.util.text"

---@class gcm.Page
---@field write fun(text: string)
---@field color boolean
---@field width integer
local Page = {}
Page.__index = Page

local STYLES = { title = "1", faint = "2", good = "32", bad = "31", warning = "33", accent = "36" }
local SPACE = (" "):byte()
local PADDINGS = memo(function(width)
  return (" "):rep(width)
end)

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

---@param widths integer[] which grow to hold the row
---@param row string[]
local function widen(widths, row)
  for i = 1, #widths do
    -- A text is never wider than its bytes are many.
    local cell = row[i] or ""
    if #cell > widths[i] then
      widths[i] = math.max(widths[i], text.width(cell))
    end
  end
end

---@param columns gcm.GridColumn[]
---@param widths integer[]
---@param row string[]
---@param indent string
---@param style? string in place of the columns' own
function Page:grid_line(columns, widths, row, indent, style)
  local line = indent
  for i = 1, #columns do
    local cell, gap = row[i] or "", i > 1 and "  " or ""
    local padding = PADDINGS[widths[i] - text.width(cell)]
    if self.color then
      cell = self:styled(style or columns[i].style, cell)
    end
    line = columns[i].left and line .. gap .. cell .. padding or line .. gap .. padding .. cell
  end
  if line:byte(-1) == SPACE then
    line = line:sub(1, #line - #line:reverse():match("^ *"))
  end
  self:line(line)
end

---@param columns gcm.GridColumn[]
---@param rows string[][]
---@param indent string
function Page:grid(columns, rows, indent)
  local widths, headings = {}, {}
  for i, column in ipairs(columns) do
    headings[i] = column.heading or ""
    widths[i] = text.width(headings[i])
  end
  for number = 1, #rows do
    widen(widths, rows[number])
  end
  if table.concat(headings) ~= "" then
    self:grid_line(columns, widths, headings, indent, "faint")
  end
  for number = 1, #rows do
    self:grid_line(columns, widths, rows[number], indent)
  end
end

return Page

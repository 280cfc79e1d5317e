-- Text from outside, made fit to read and safe to show.
local text = {}

---@param character string
---@return string
local function hex(character)
  return (character:gsub(".", function(byte)
    return ("\\x%02x"):format(byte:byte())
  end))
end

---Spells out bytes that are not UTF-8, control characters, and marks that reorder a line.
---@param raw string
---@return string
function text.printable(raw)
  if not raw:find("[^ -~]") then
    return raw
  end
  local parts, at = {}, 1
  while at <= #raw do
    local _, bad = utf8.len(raw, at)
    table.insert(parts, raw:sub(at, bad and bad - 1))
    table.insert(parts, bad and hex(raw:sub(bad, bad)))
    at = (bad or #raw) + 1
  end
  local safe = table.concat(parts):gsub("[\0-\31\127]", hex):gsub("\xc2[\x80-\x9f]", hex)
  return (safe:gsub("\xe2\x80[\xa8-\xae]", hex):gsub("\xe2\x81[\xa6-\xa9]", hex))
end

---The same for a message whose line breaks stay.
---@param raw string
---@return string
function text.printable_lines(raw)
  return (raw:gsub("[^\n]+", text.printable))
end

---A small file's content as UTF-8 without a byte order mark. PowerShell's `>` writes UTF-16.
---@param content string
---@return string
function text.of_file(content)
  if content:sub(1, 2) ~= "\xff\xfe" then
    return (content:gsub("^\xef\xbb\xbf", ""))
  end
  return require("gcm.utf16").to_utf8(content:sub(3))
end

---The columns that printable text takes on a terminal.
---@param printable string
---@return integer
function text.width(printable)
  local length = utf8.len(printable) or #printable
  if #printable - length < 2 then
    return length
  end
  local width = 0
  for _, code in utf8.codes(printable) do
    local wide = (code >= 0x2e80 and code <= 0xd7a3) or (code >= 0xff01 and code <= 0xff60) or code >= 0x1f300
    width = width + (wide and 2 or 1)
  end
  return width
end

---Takes the middle out of printable text that is too wide.
---@param printable string
---@param width integer
---@return string
function text.shortened(printable, width)
  if #printable <= width or text.width(printable) <= width then
    return printable
  end
  local head = printable:sub(1, utf8.offset(printable, width // 2) - 1)
  return head .. "…" .. printable:sub(utf8.offset(printable, -width // 2 + 1) or 1)
end

---"1 pause", "2 pauses".
---@param count integer
---@param noun string
---@return string
function text.counted(count, noun)
  return ("%s %s%s"):format(require("gcm.util.units").format(count, "count"), noun, count == 1 and "" or "s")
end

return text

-- Keeps text from a trace text in XML and Markdown.
local text = require "gcm.util.text"

local markup = {}

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }

---For an element or an attribute, in XML or HTML.
---@param raw string
---@return string
function markup.xml(raw)
  return (text.printable_lines(raw):gsub("[&<>\"']", ENTITIES):gsub("\xef\xbf[\xbe\xbf]", "\u{fffd}"))
end

---An empty comment keeps a forge from making a mention, a reference or a link of what follows.
---@param raw string
---@return string
function markup.markdown(raw)
  local escaped = text.printable(raw):gsub("[\\`*_{}%[%]<>|~&$!#]", "\\%0")
  return (escaped:gsub("([@#:])([%w/])", "%1<!-- -->%2"):gsub("www%.", "www<!-- -->."))
end

---The first column is aligned left, like any that starts without a digit.
---@param headings string[]
---@param rows string[][]
---@return string
function markup.markdown_table(headings, rows)
  local lines, rules = {}, {}
  for i = 1, #headings do
    rules[i] = i > 1 and rows[1] and rows[1][i]:find("^[%d+-]") and "---:" or "---"
  end
  for number = 0, #rows do
    local cells = {}
    for i = 1, #headings do
      cells[i] = markup.markdown((rows[number] or headings)[i] or "")
    end
    table.insert(lines, "| " .. table.concat(cells, " | ") .. " |\n")
  end
  table.insert(lines, 2, "| " .. table.concat(rules, " | ") .. " |\n")
  return table.concat(lines) .. "\n"
end

---@param items string[]
---@param prefix string
---@return string
function markup.markdown_list(items, prefix)
  local lines = {}
  for i, item in ipairs(items) do
    lines[i] = "- " .. prefix .. markup.markdown(item) .. "\n"
  end
  return table.concat(lines) .. (lines[1] and "\n" or "")
end

return markup

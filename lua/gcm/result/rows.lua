-- The order of a table's rows. Ties go by the other columns, so that merging in any order keeps the
-- same ones.
local rows = {}

local KIND_ORDER = { number = 1, string = 2, boolean = 3, table = 4, userdata = 5 }

---@param declaration gcm.Declaration
---@return string? column
---@return boolean ascending
function rows.sort_column(declaration)
  local sign, column = tostring(declaration.sort or ""):match("^([+-]?)(.+)$")
  return column, sign == "+"
end

---@param a any
---@param b any
---@return boolean? before nil for a tie
local function compare(a, b)
  local kind = type(a)
  if a == b then
    return nil
  elseif kind ~= type(b) then
    return (KIND_ORDER[kind] or 9) < (KIND_ORDER[type(b)] or 9)
  elseif kind == "table" then
    for i = 1, math.max(#a, #b) do
      local before = type(a[i]) ~= "table" and compare(a[i], b[i])
      if a[i] ~= b[i] and before ~= nil then
        return before
      end
    end
  elseif kind == "boolean" then
    return b
  elseif (kind == "number" and a == a and b == b) or kind == "string" then
    return a < b
  end
  return nil
end

---Rows without a value in the column come last.
---@param list table[]
---@param column string
---@param ascending boolean
---@param columns gcm.Column[]
function rows.sort(list, column, ascending, columns)
  table.sort(list, function(a, b)
    local before = compare(a[column], b[column])
    if before ~= nil then
      return (ascending or type(a[column]) ~= type(b[column])) == before
    end
    for _, other in ipairs(columns) do
      before = compare(a[other.name], b[other.name])
      if before ~= nil then
        return before
      end
    end
    return compare(a.input, b.input) or false
  end)
end

---@param list table[]
---@param top? integer
function rows.cut(list, top)
  for i = #list, (top or #list) + 1, -1 do
    list[i] = nil
  end
end

---Sorts and cuts in place, as the table was declared.
---@param list table[]
---@param declaration gcm.Declaration
function rows.keep_top(list, declaration)
  local column, ascending = rows.sort_column(declaration)
  if column then
    rows.sort(list, column, ascending, declaration.columns or {})
  end
  if declaration.thinned then
    local thinning = require "gcm.result.thinning"
    local kept = thinning.thin(list, declaration.thinned, thinning.axes(declaration.columns or {}, column))
    rows.cut(table.move(kept, 1, #kept, 1, list), #kept)
  end
  rows.cut(list, declaration.top)
end

return rows

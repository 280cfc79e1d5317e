-- Orders and merges the rows of tables. Ties go by the other columns, so that merging in any order
-- keeps the same ones.
local json = require "gcm.json"
local tables = require "gcm.util.tables"

local rows = {}

local KIND_ORDER = { number = 1, string = 2, boolean = 3, table = 4, userdata = 5 }

---@alias gcm.SortKey {name: string, ascending: boolean}

---@param sort? string such as "samples,+name"
---@return gcm.SortKey[]
function rows.order_of(sort)
  local order = {}
  for sign, name in tostring(sort or ""):gmatch("%s*([+-]?)([^,]+)") do
    table.insert(order, { name = name, ascending = sign == "+" })
  end
  return order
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
---@param order gcm.SortKey[]
---@param columns gcm.Column[]
function rows.sort(list, order, columns)
  local main = order[1] and order[1].name
  local ascending = order[1] and order[1].ascending
  table.sort(list, function(a, b)
    -- Nearly always, two numbers in the first column decide.
    local left, right = a[main], b[main]
    if left ~= right and math.type(left) == "integer" and math.type(right) == "integer" then
      return (left < right) == ascending
    end
    for i = 1, #order do
      local key = order[i]
      local first, second = a[key.name], b[key.name]
      local before = compare(first, second)
      if before ~= nil then
        return (key.ascending or type(first) ~= type(second)) == before
      end
    end
    for _, other in ipairs(columns) do
      local before = compare(a[other.name], b[other.name])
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
  while top and #list > top do
    list[#list] = nil
  end
end

---Puts each row after its nearest ancestor, and keeps the order of siblings.
---@param list table[] with a `path` each
local function nest(list)
  local roots, children = {}, {}
  for _, row in ipairs(list) do
    children[table.concat(row.path, "\0")] = {}
  end
  for _, row in ipairs(list) do
    -- The parent may be absent, since it took no time or lies past a scope's edge.
    local depth = #row.path - 1
    while depth > 0 and not children[table.concat(row.path, "\0", 1, depth)] do
      depth = depth - 1
    end
    local siblings = roots
    if depth > 0 then
      siblings = children[table.concat(row.path, "\0", 1, depth)]
    end
    table.insert(siblings, row)
  end
  local count = 0
  ---@param siblings table[]
  local function place(siblings)
    for _, row in ipairs(siblings) do
      local key = table.concat(row.path, "\0")
      local below = children[key]
      count = count + 1
      list[count], children[key] = row, {}
      place(below)
    end
  end
  place(roots)
end

---Sorts and cuts in place, as the table was declared.
---@param list table[]
---@param declaration gcm.Declaration
---@param limit? integer in place of its `top`
function rows.keep_top(list, declaration, limit)
  local order, columns = rows.order_of(declaration.sort), declaration.columns or {}
  if order[1] then
    rows.sort(list, order, columns)
  end
  if declaration.tree then
    nest(list)
  end
  if declaration.thinned and #list > declaration.thinned then
    local thinning = require "gcm.result.thinning"
    local kept = thinning.thin(list, declaration.thinned, thinning.axes(columns, declaration.sort))
    rows.cut(table.move(kept, 1, #kept, 1, list), #kept)
  end
  rows.cut(list, limit or declaration.top)
end

---@type table<string, fun(a: number, b: number): number>
rows.MERGES = {
  sum = function(a, b)
    return a + b
  end,
  min = math.min,
  max = math.max,
}

---@type table<table[], table<string, table>>
local indexes = setmetatable({}, { __mode = "k" })

---Adds rows to a list. Those that differ only in the columns of `how` become one.
---@param into table[]
---@param list table[] which stays as it is, like its rows
---@param how table<string, string> a name in MERGES for each column
function rows.merge(into, list, how)
  local index = indexes[into]
  if not index then
    index, list = {}, tables.append(tables.copy(into), list)
    indexes[into] = index
    rows.cut(into, 0)
  end
  for _, row in ipairs(list) do
    local keys = tables.copy(row)
    for column in pairs(how) do
      keys[column] = nil
    end
    local identity = json.encode(keys)
    if not index[identity] then
      index[identity], into[#into + 1] = keys, keys
    end
    local merged = index[identity]
    for column, name in pairs(how) do
      if type(row[column]) == "number" then
        merged[column] = merged[column] and rows.MERGES[name](merged[column], row[column]) or row[column]
      end
    end
  end
end

return rows

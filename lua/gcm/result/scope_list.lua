-- The `results` of a result: its total, then its scopes. Those of one recording are kept packed, with
-- a column for each value, and a scope becomes tables only while it is being read. The functions here
-- read one part of all scopes without that cost, and work on a plain list too.
local tables = require "gcm.util.tables"

local scope_list = {}

---@class gcm.PackedScopes
---@field native gcm.NativePacked
---@field renderer gcm.Renderer
---@field total gcm.ScopeResult
---@field outlines gcm.ScopeOutline[] like the columns, it starts with a place for the total
---@field columns table<string, (number|false)[]>
---@field numbers gcm.Numbers for the scope that is being added
local Packed = {}
Packed.__index = Packed

---@type table<gcm.ScopeResult[], gcm.PackedScopes>
local packed_of = setmetatable({}, { __mode = "k" })

---Only an engine can build such a list.
---@param renderer gcm.Renderer
---@param total gcm.ScopeResult
---@return gcm.PackedScopes
function scope_list.builder(renderer, total)
  local native = require "gcm.native.packed"
  local self = { native = native, renderer = renderer, total = total, columns = {}, numbers = {} }
  self.outlines = native.new()
  native.append(self.outlines, { scope = total.scope })
  for _, kind in ipairs(renderer.values) do
    local entry = total.values[kind.name]
    self.columns[kind.name] = native.new()
    native.append(self.columns[kind.name], entry and (entry.value or false))
  end
  return setmetatable(self, Packed)
end

---@param totals gcm.Totals
---@param name gcm.ScopeName
---@param notes? string[]
function Packed:add(totals, name, notes)
  local numbers, outline = self.renderer:figures(totals, self.numbers)
  outline.scope, outline.notes = name, notes
  self.native.append(self.outlines, outline)
  self.native.append_each(self.columns, numbers)
  for value_name in next, numbers do
    numbers[value_name] = nil
  end
end

---@return gcm.ScopeResult[]
function Packed:results()
  local numbers = {}
  local results = self.native.view(self.outlines, function(outline, index)
    if index == 1 then
      return self.total
    end
    for name, column in pairs(self.columns) do
      numbers[name] = column[index]
    end
    return self.renderer:expand(numbers, outline)
  end)
  packed_of[results] = self
  return results
end

---Returns a list in which each scope has at least its `scope`, and in `missing` what it alone lacks.
---@param results gcm.ScopeResult[]
---@return gcm.ScopeOutline[]
function scope_list.outlines(results)
  return packed_of[results] and packed_of[results].outlines or results
end

---Returns the unit of every value that any scope may have.
---@param results gcm.ScopeResult[]
---@return table<string, string>
function scope_list.units(results)
  local units = {}
  if packed_of[results] then
    for _, kind in ipairs(packed_of[results].renderer.values) do
      units[kind.name] = kind.unit
    end
    return units
  end
  for _, scope in ipairs(results) do
    for name, entry in pairs(scope.values) do
      units[name] = units[name] or entry.unit
    end
  end
  return units
end

---Returns one value by the index of its scope: false where it is null, and nil where it is missing.
---@param results gcm.ScopeResult[]
---@param name string
---@return table<integer, number|false>
function scope_list.column(results, name)
  if packed_of[results] then
    return packed_of[results].columns[name] or {}
  end
  local column = {}
  for index, scope in ipairs(results) do
    local entry = scope.values[name]
    column[index] = entry and (entry.value or false)
  end
  return column
end

---Whether a scope other than the total has a number in this column.
---@param results gcm.ScopeResult[]
---@param column table<integer, number|false>
---@return boolean
function scope_list.has_any(results, column)
  for index = 2, #results do
    if column[index] then
      return true
    end
  end
  return false
end

---@param missing table<string, string>
---@param names string[]
---@return table<string, string>
local function without(missing, names)
  local copy = tables.copy(missing)
  for _, name in ipairs(names) do
    copy[name] = nil
  end
  return copy
end

---@param scope gcm.ScopeResult
---@param names string[]
---@return gcm.ScopeResult
local function scope_without(scope, names)
  local copy = tables.copy(scope)
  copy.missing = without(scope.missing, names)
  return copy
end

---Returns the same scopes without the reasons for some names. The list itself stays as it is.
---@param results gcm.ScopeResult[]
---@param names string[]
---@return gcm.ScopeResult[]
function scope_list.without_missing(results, names)
  local original = packed_of[results]
  if original then
    local copy = setmetatable(tables.copy(original), Packed)
    copy.total = scope_without(original.total, names)
    copy.renderer = original.renderer:hiding(names)
    return copy:results()
  end
  local copies = {}
  for index, scope in ipairs(results) do
    copies[index] = scope_without(scope, names)
  end
  return copies
end

return scope_list

-- What Lua's `table` library lacks.
local tables = {}

---@generic T: table
---@param original T
---@return T copy which shares its values
function tables.copy(original)
  local copy = {}
  for key, value in next, original do
    copy[key] = value
  end
  return copy
end

---@generic T
---@param into T[]
---@param list T[]?
---@return T[] into
function tables.append(into, list)
  return list and table.move(list, 1, #list, #into + 1, into) or into
end

---@generic T
---@param list T[]
---@param keeps fun(item: T): any
---@return T[]
function tables.filter(list, keeps)
  local kept = {}
  for _, item in ipairs(list) do
    if keeps(item) then
      kept[#kept + 1] = item
    end
  end
  return kept
end

---@param list any[]
---@param wanted any
---@return integer? index
function tables.find(list, wanted)
  for index, item in ipairs(list) do
    if item == wanted then
      return index
    end
  end
  return nil
end

---@generic T
---@param list T[]
---@param holds fun(item: T): any
---@return boolean
function tables.any(list, holds)
  for _, item in ipairs(list) do
    if holds(item) then
      return true
    end
  end
  return false
end

---@generic K
---@param map table<K, any>
---@return K[]
function tables.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

return tables

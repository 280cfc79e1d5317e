-- A log repeats a few texts very often, so what is made of each is remembered.

local LIMIT = 10000

---A table that computes its values on demand. It starts afresh when it has grown large.
---@param compute fun(key: any): any
---@return table
return function(compute)
  local size = 0
  return setmetatable({}, {
    __index = function(known, key)
      if key == nil then
        return nil
      end
      size = size + 1
      if size > LIMIT then
        size = 1
        for old in pairs(known) do
          known[old] = nil
        end
      end
      local value = compute(key)
      known[key] = value
      return value
    end,
  })
end

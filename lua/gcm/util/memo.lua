-- A log repeats a few texts very often, so what is made of each is remembered.

local LIMIT, LONGEST_KEY = 10000, 1024

---A table that computes its values on demand. It keeps no long text, and starts afresh when it has
---grown large.
---@param compute fun(key: any): any
---@return table
return function(compute)
  local size = 0
  return setmetatable({}, {
    __index = function(known, key)
      if key == nil then
        return nil
      elseif type(key) == "string" and #key > LONGEST_KEY then
        return (compute(key))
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

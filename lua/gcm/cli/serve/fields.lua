-- The fields of a request. Each name has the list of its values, since a name may be repeated.

---@alias gcm.RequestFields table<string, string[]>

---@param fields gcm.RequestFields
---@param name string
---@return string?
local function text_in(fields, name)
  local value = fields[name] and fields[name][1]
  return value ~= "" and value or nil
end

---@param fields gcm.RequestFields
---@param name string
---@return integer?
local function integer_in(fields, name)
  local value = text_in(fields, name)
  if not value then
    return nil
  end
  return math.tointeger(tonumber(value))
    or error(("`%s` takes a whole number, not `%s`"):format(name, value), 0)
end

return { text_in = text_in, integer_in = integer_in }

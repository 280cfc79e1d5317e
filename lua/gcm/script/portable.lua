-- Turns what scripts hold into plain data that means the same without the recording.
local failure = require "gcm.script.failure"

local portable = {}

---The units whose numbers it changes.
portable.CONVERTED = { time = true, address = true, syscall = true, errno = true }

local DEPTH_LIMIT = 32

---A stack becomes its frames, leaf first; an address hex; a time the time since `origin`; a system
---call or its result a name.
---@param value any
---@param unit? string
---@param origin? integer
---@param depth? integer
---@return any
function portable.value(value, unit, origin, depth)
  local kind = type(value)
  if kind == "number" then
    if unit == "address" and math.type(value) == "integer" then
      return ("0x%x"):format(value)
    elseif unit == "syscall" or (unit == "errno" and value < 0) then
      return require("gcm.script.system_calls")[unit](value) or tostring(value)
    elseif unit == "errno" then
      return tostring(value)
    end
    return unit == "time" and origin and value - origin or value
  elseif kind == "userdata" and getmetatable(value) == "stack" then
    return value:frames()
  elseif kind == "table" then
    if (depth or 0) >= DEPTH_LIMIT then
      failure.usage("a value in a table nests deeper than the limit of %d", DEPTH_LIMIT)
    end
    local copy, length = {}, rawlen(value)
    for key, item in next, value do
      local in_list = math.type(key) == "integer" and key >= 1 and key <= length
      copy[in_list and key or tostring(key)] = portable.value(item, nil, nil, (depth or 0) + 1)
    end
    return copy
  elseif kind == "string" or kind == "boolean" or kind == "nil" then
    return value
  end
  failure.usage("a table's row holds a %s; only numbers, texts, stacks and tables can be shown", kind)
end

return portable

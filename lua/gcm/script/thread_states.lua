-- m:states. Its history must be kept from the first event on, and costs time, so it is kept only
-- for metrics whose code has the word.
local native = require "gcm.native.states"

local states = {}

---Looks through a function, those inside it and those that it has as upvalues.
---@param code function
---@param seen table<function, true>
---@return boolean
local function mentions_states(code, seen)
  local info = debug.getinfo(code, "Su")
  if seen[code] or info.what == "C" then
    return false
  end
  seen[code] = true
  for index = 1, info.nups do
    local _, upvalue = debug.getupvalue(code, index)
    if type(upvalue) == "function" and mentions_states(upvalue, seen) then
      return true
    end
  end
  return string.dump(code, true):find("states", 1, true) ~= nil
end

---@param build function
function states.prepare(build)
  if mentions_states(build, {}) then
    native.keep_history()
  end
end

---@param metric gcm.MetricEvaluator
---@param ... any none asks for the history, on behalf of a library that `prepare` cannot see
---@return gcm.ThreadState[]?
function states.list(metric, ...)
  if select("#", ...) == 0 then
    return native.keep_history()
  end
  return native.list(metric, ...)
end

return states

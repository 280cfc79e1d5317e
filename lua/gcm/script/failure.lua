-- Raises the errors that end a call into the engine, each with its gcm_status.
local native = require "gcm.native.failure"

local failure = { OVER_BUDGET = 1, USAGE = 2, BAD_INPUT = 3, COMMAND_FAILED = 4, MISSING = 6, NULL = 7 }

---@alias gcm.Failure {status: integer, message: string}

---@param status integer
---@param format string
---@param ... any
---@return any never # so that `value or failure.raise(...)` has a type
function failure.raise(status, format, ...)
  error({ status = status, message = format:format(...) })
end

---@param format string
---@param ... any
---@return any never
function failure.usage(format, ...)
  return failure.raise(failure.USAGE, format, ...)
end

---@param format string
---@param ... any
---@return any never
function failure.input(format, ...)
  return failure.raise(failure.BAD_INPUT, format, ...)
end

---Unless the condition holds, raises an error at the line of the script that is at fault.
---@param condition any
---@param format string
---@param ... any
function failure.expect(condition, format, ...)
  if not condition then
    native.blame(format:format(...))
  end
end

---"; the nearest is `x`", or nothing.
---@param name string
---@param names string[]
---@return string
function failure.suggest(name, names)
  local nearest = require "gcm.native.nearest"(name, names)
  return nearest and ("; the nearest is `%s`"):format(nearest) or ""
end

---Raises an error, at the script's line, for an option that is not among those allowed.
---@param options any
---@param allowed table<string, true>
function failure.check_options(options, allowed)
  failure.expect(type(options) == "table", "options are a table, not a %s", type(options))
  for option in pairs(options) do
    if not allowed[option] then
      local hint = failure.suggest(tostring(option), require("gcm.util.tables").sorted_keys(allowed))
      failure.expect(false, "there is no option `%s`%s", option, hint)
    end
  end
end

---Like pcall, but an error is a gcm.Failure that says where it happened, and can be raised again.
---@param action function
---@param ... any
---@return boolean done
---@return any result or failure
---@return any second result
function failure.attempt(action, ...)
  local done, outcome, second = xpcall(action, native.explain, ...)
  if not done and type(outcome) ~= "table" then
    outcome = { status = failure.USAGE, message = outcome }
  end
  return done, outcome, second
end

---Calls a function; if the input is at fault, returns nil and why. Other errors pass.
---@generic T
---@param action fun(): T?
---@return T?
---@return string?
function failure.unless_bad_input(action)
  local done, outcome = failure.attempt(action)
  if done then
    return outcome
  elseif outcome.status == failure.BAD_INPUT then
    return nil, outcome.message
  end
  error(outcome)
end

return failure

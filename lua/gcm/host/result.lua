-- A result in a host's own Lua state: the table of docs/reference/results.md, with methods.
local check = require "gcm.host.check"
local display = require "gcm.result.display"
local names = require "gcm.result.names"

---@class gcm.HostResult: gcm.Result
local Result = {}
Result.__index = Result

local USAGE = 2

---@type table<gcm.HostResult, gcm.Engine>
local engines = setmetatable({}, { __mode = "k" })

---Totals an engine's runs. It raises errors.
---@param engine gcm.Engine
---@return gcm.HostResult
function Result.of(engine)
  local result
  check(engine:finish())
  check(engine:walk(function(walked)
    result = setmetatable(walked, Result)
  end))
  engines[result] = engine
  return result
end

---@param scope? integer|table its place in `results`, or some of its keys such as {pid = 12}
---@return gcm.ScopeResult
function Result:scope(scope)
  for i, candidate in ipairs(self.results) do
    local matches = type(scope) == "table" or i == (scope or 1)
    if type(scope) == "table" then
      for key, value in pairs(scope) do
        matches = matches and candidate.scope[key] == value
      end
    end
    if matches then
      return candidate
    end
  end
  error("the result has no such scope", 3)
end

---A value; or nil and the reason. A name that no metric has is an error.
---@param name string
---@param scope? integer|table
---@return number?
---@return string? why
function Result:value(name, scope)
  local found = self:scope(scope)
  local entry, why = found.values[name], names.why_missing(found, name)
  if not entry and not why then
    error(("the result has no value `%s`; there are: %s"):format(name, display.value_names(self)), 2)
  elseif entry and entry.value then
    return entry.value
  end
  return nil, why or "nothing was added to it"
end

---Whether a budget such as "pause.p99 < 10ms" holds; if not, the value, the limit and the worst
---offenders, or why the trace cannot tell.
---@param budget string
---@return boolean
---@return string? why not
function Result:check(budget)
  local held, message, status = engines[self]:check(budget)
  if status == USAGE then
    error(message, 2)
  end
  return held or false, message
end

---The result in one of the command's formats.
---@param format? string
---@return string
function Result:write(format)
  local parts = {}
  check(engines[self]:write(format or "text", function(part)
    parts[#parts + 1] = part
  end))
  return table.concat(parts)
end

Result.__tostring = Result.write

return Result

-- How much of a result the traces could supply.
local names = require "gcm.result.names"
local text = require "gcm.util.text"

local coverage = {}

---The metrics of which something is not missing.
---@param scope gcm.ScopeResult
---@param declarations gcm.Declaration[]
---@return table<string, true>
function coverage.measured_metrics(scope, declarations)
  local metrics = {}
  for _, declaration in ipairs(declarations) do
    local first = names.values(declaration)[1]
    if scope.tables[declaration.name] or (first and scope.values[first]) then
      metrics[declaration.metric] = true
    end
  end
  return metrics
end

---A metric without instruments, which only takes notes, lacks nothing.
---@param result gcm.Result
---@return boolean
function coverage.has_values(result)
  local total = result.results[1]
  return next(coverage.measured_metrics(total, result.instruments)) ~= nil
    or (#result.metrics > 0 and not next(total.missing))
end

---@param result gcm.Result
---@return string? the first way in which the result covers less than what happened
function coverage.loss(result)
  for _, input in ipairs(result.inputs) do
    if input.error then
      return input.path .. " could not be read"
    elseif input.truncated then
      return input.path .. " is cut short"
    elseif (input.lost or 0) > 0 then
      return ("%s lost %s"):format(input.path, text.counted(input.lost, "event"))
    end
  end
  return result.partial and "the reading was interrupted" or nil
end

return coverage

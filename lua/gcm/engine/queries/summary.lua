-- The warnings of the last result, and whether it has anything to show.
local coverage = require "gcm.result.coverage"
local session = require "gcm.engine.session"

---@param _ string[]
---@param answer fun(summary: {has_values: boolean, warnings: string[]})
return function(_, answer)
  local result = session.result
  answer({
    has_values = result ~= nil and coverage.has_values(result),
    warnings = result and result.warnings or {},
  })
end

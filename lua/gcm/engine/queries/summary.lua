-- The warnings of the last result, and whether it has anything to show.
local fed = require "gcm.result.fed"
local session = require "gcm.engine.session"

---@param _ string[]
---@param answer fun(summary: {has_values: boolean, warnings: string[]})
return function(_, answer)
  local result = session.result
  answer({
    has_values = result ~= nil and fed.any(result),
    warnings = result and result.warnings or {},
  })
end

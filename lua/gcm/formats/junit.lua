local checks = require "gcm.formats.checks"

---@type gcm.Writer
return function(result, write)
  checks.junit(checks.of(result), result.warnings, write)
end

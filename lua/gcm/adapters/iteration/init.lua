-- Finds marked iterations in any trace. docs/reference/budgets.md lists the markers.
local gcm = require "gcm"

return gcm.adapter("iteration", { emits = { "iteration" } }, function(a)
  require("gcm.adapters.iteration.markers")(a)
end)

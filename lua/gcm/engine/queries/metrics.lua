-- The names of the metrics that can be loaded by name.
local library = require "gcm.script.library"

---@param _ string[]
---@param answer fun(names: string[])
return function(_, answer)
  answer(library.metric_names())
end

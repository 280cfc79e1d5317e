-- The result as one HTML page that works offline.
local document = require "gcm.formats.html.document"

---@type gcm.Writer
return function(result, write)
  document.report(result, write)
end

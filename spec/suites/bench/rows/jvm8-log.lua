-- Two jobs on a log of CMS in the format of JDK 8 and older, against GCViewer.
local inputs = require "spec.suites.bench.jvm_inputs"

return function()
  inputs.race_gcviewer("a JDK 8 log", inputs.old_log(), { { "report", 1.5 }, { "pause", 15 } })
end

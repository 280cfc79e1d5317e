-- Three jobs on the unified log of a real run, against GCViewer.
local inputs = require "spec.suites.bench.jvm_inputs"

return function()
  local targets = { { "report", 5 }, { "gc", 10 }, { "pause", 40 } }
  inputs.race_gcviewer("a unified JVM log", inputs.storm(), targets)
end

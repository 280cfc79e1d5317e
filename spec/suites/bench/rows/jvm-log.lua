-- Three jobs on the unified log of a real run, against GCViewer.
local inputs = require "spec.suites.bench.jvm_inputs"

local TARGETS = { { "report", 5 }, { "gc", 10 }, { "pause", 40 } }

return function(bench)
  local log = inputs.storm()
  for _, row in ipairs(TARGETS) do
    local job, target = table.unpack(row)
    bench.compare {
      title = job .. " on a unified JVM log",
      input = log,
      gcm = inputs.job(job, log),
      max_rss = 64,
      peers = { inputs.gcviewer(target) },
    }
  end
end

-- Two jobs on a log of CMS in the format of JDK 8 and older, against GCViewer.
local inputs = require "spec.suites.bench.jvm_inputs"

local TARGETS = { { "report", 1.5 }, { "pause", 15 } }

return function(bench)
  local log = inputs.old_log()
  for _, row in ipairs(TARGETS) do
    local job, target = table.unpack(row)
    bench.compare {
      title = job .. " on a JDK 8 log",
      input = log,
      gcm = inputs.job(job, log),
      max_rss = 64,
      peers = { inputs.gcviewer(target) },
    }
  end
end

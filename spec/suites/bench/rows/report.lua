-- All shipped metrics in one pass, against the slowest of them alone.
local inputs = require "spec.suites.bench.inputs"

return function(bench)
  local log = require("spec.suites.bench.jvm_inputs").storm()
  for _, trace in ipairs({ inputs.crowded_jvm(), log }) do
    local slowest, longest = nil, 0
    for metric in bench.run(bench.gcm("report", trace, "--format", "tap")):gmatch("\nok %d+ %- (%S+)") do
      local seconds = bench.time(bench.gcm("run", metric, trace)).seconds
      if seconds > longest then
        slowest, longest = metric, seconds
      end
    end
    bench.compare {
      title = "report on " .. trace:match("[^/]*$"),
      input = trace,
      gcm = bench.gcm("report", trace),
      peers = { { name = "gcm run " .. slowest, line = bench.gcm("run", slowest, trace), target = 0.34 } },
    }
  end
end

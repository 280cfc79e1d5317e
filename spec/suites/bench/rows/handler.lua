-- A script's handler on every sched_switch, against the same handler in perf's Python.
local inputs = require "spec.suites.bench.inputs"

return function(bench)
  local trace = inputs.scheduler()
  bench.compare {
    title = "a handler that sums run time per thread",
    input = trace,
    gcm = bench.gcm("run", bench.workloads .. "/run_time.lua", trace),
    max_rss = 64,
    peers = {
      {
        name = "perf script -s (Python)",
        line = ("perf script -s %s/run_time.py -i %s"):format(bench.workloads, bench.quote(trace)),
        target = 20,
      },
    },
  }
end

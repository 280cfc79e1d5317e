-- `threads` against perf's own summary of the same recording.
local inputs = require "spec.suites.bench.inputs"

return function(bench)
  local trace = inputs.scheduler()
  bench.compare({
    title = "threads on a scheduler recording",
    input = trace,
    gcm = bench.gcm("run", "threads", trace),
    max_rss = 64,
    peers = {
      {
        name = "perf sched timehist -s",
        line = "perf sched timehist -s -i " .. bench.quote(trace),
        target = 5,
      },
      { name = "gcm --jobs 1", line = bench.gcm("run", "threads", "--jobs", "1", trace) },
    },
  })
end

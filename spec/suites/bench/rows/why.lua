-- `why` against `threads`, which it may take twice the time of.
local inputs = require "spec.suites.bench.inputs"

return function(bench)
  local trace = inputs.crowded_jvm()
  bench.compare({
    title = "why on a JVM among 160 busy processes",
    input = trace,
    gcm = bench.gcm("run", "why", trace),
    max_rss = 64,
    peers = { { name = "gcm run threads", line = bench.gcm("run", "threads", trace), target = 0.5 } },
  })
end

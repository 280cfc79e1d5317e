-- `stalls` against `threads`, which reads the same events and keeps no history.
local inputs = require "spec.suites.bench.inputs"

return function(bench)
  local trace = inputs.scheduler()
  local entries = bench.compare({
    title = "stalls on a scheduler recording",
    input = trace,
    gcm = bench.gcm("run", "stalls", trace),
    max_rss = 64,
    peers = { { name = "gcm run threads", line = bench.gcm("run", "threads", trace) } },
  })
  local ratio = entries[1].seconds / entries[2].seconds
  print(("  stalls takes %.2f times as long  (target 3: %s)"):format(ratio, ratio <= 3 and "met" or "MISSED"))
end

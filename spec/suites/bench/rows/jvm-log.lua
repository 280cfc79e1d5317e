-- `pause` on a long G1 log, against GCViewer; and `gc`, which needs most of its lines.
return function(bench)
  local log = require("spec.suites.bench.inputs").jvm_log()
  bench.compare {
    title = "pause on a JVM log",
    input = log,
    gcm = bench.gcm("run", "pause", log),
    max_rss = 64,
    -- A command that writes GCViewer's summary of the log given as its last argument, such as
    -- sh -c 'java -jar gcviewer.jar "$0" summary.csv'
    peers = {
      { name = "GCViewer", env = "GCM_BENCH_GCVIEWER", target = 50 },
      { name = "gcm run gc", line = bench.gcm("run", "gc", log) },
    },
  }
end

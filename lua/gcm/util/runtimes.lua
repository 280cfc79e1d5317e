-- The shipped runtimes, described as `gcm.runtime` describes a user's. lua/gcm/record/runtimes/ adds
-- what a description cannot say, such as how to attach.
local runtimes = {}

runtimes.NAMES = { "jvm", "dotnet", "node", "go", "cpython" }

---@type table<string, gcm.RuntimeDescription>
runtimes.SHIPPED = {}

runtimes.SHIPPED.jvm = {
  title = "a JVM",
  library = "libjvm.so",
  -- The kernel keeps 15 bytes of a name. JDKs after 25 keep its first 7 and last 6 around "..".
  threads = {
    ["^VM Thread"] = "pause",
    ["^GC Thread#"] = "pause",
    ["^ParGC Thread#"] = "pause",
    ["^ParGC T%.%."] = "pause",
    ["^RuntimeWorker#"] = "pause",
    ["^Runtime%.%..*#%d+$"] = "pause",
    ["^G1 Main Marker"] = "concurrent",
    ["^G1 Conc#"] = "concurrent",
    ["^G1 Refine#"] = "concurrent",
    ["^G1 Refi%.%."] = "concurrent",
    ["^G1 Service"] = "concurrent",
    ["^G1 Young RemSet"] = "concurrent",
    ["^CMS Main Thread"] = "concurrent",
    ["^CMS Thread#"] = "both",
    ["^[XZ]Driver"] = "concurrent",
    ["^[XZ]Director"] = "concurrent",
    ["^[XZ]Worker"] = "both",
    ["^Shenandoah Cont"] = "concurrent",
    ["^Shenand%.%.Thread$"] = "concurrent",
    ["^Shenandoah GC T"] = "both",
    ["^Shenand%.%..*#%d+$"] = "both",
  },
  advice = { fewer_threads = "-XX:ParallelGCThreads" },
}

runtimes.SHIPPED.dotnet = {
  title = ".NET",
  library = "libcoreclr.so",
  threads = { ["^%.NET Server GC"] = "pause", ["^%.NET BGC"] = "concurrent" },
  advice = { fewer_threads = "DOTNET_GCHeapCount" },
}

runtimes.SHIPPED.node = {
  title = "Node.js",
  reported_as = "v8",
  program = "^nodej?s?$",
  advice = { fewer_threads = "--v8-pool-size" },
}

runtimes.SHIPPED.go = {
  title = "Go",
  advice = { fewer_threads = "GOMAXPROCS" },
}

runtimes.SHIPPED.cpython = {
  title = "CPython",
  program = "^python[%d.]*t?$",
  library = "libpython3",
}

return runtimes

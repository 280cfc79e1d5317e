-- What the serial collector of a GraalVM native image prints with -XX:+PrintGC or -XX:+VerboseGC. Its
-- G1 writes HotSpot's log.
local gcm = require "gcm"

-- Up to GraalVM 23.0: "[Incremental GC (CollectOnAllocation) 131072K->6144K, 0.0085000 secs]"
-- Later: "[0.063s] GC(0) Pause Incremental GC (Collect on allocation) 40.00M->30.00M 20.102ms"
local PATTERNS = {
  "%[Incremental GC %(",
  "%[%d+ msec: %a+ GC %(",
  "%[Full GC %(.-%) %d+K%->%d+K, ",
  " GC: before  epoch: %d+  cause: ",
  "%[Heap policy parameters:",
  "s%] GC%(%d+%) [Pause ]-Incremental GC %(",
  "s%] GC%(%d+%) [Pause ]-Full GC %(",
  "s%] GC%(%d+%) Using Serial GC",
  "s%] GC%(%d+%)   M[%l ]+: %d+M%s*$",
  "s%] GC%(%d+%)   %a+ policy: ",
  "s%] GC%(%d+%) Collect on allocation",
  "s%] GC%(%d+%) java%.lang%.System%.gc",
  "s%] GC%(%d+%) +%a+: [%d.,]+M%->[%d.,]+M%s*$",
}

local options = {
  lines = { " GC (", " GC: before ", "[Heap policy parameters:", "s] GC(" },
  single_lines = true,
  detect = function(line)
    for _, pattern in ipairs(PATTERNS) do
      if #line < 1024 and line:find(pattern) then
        return true
      end
    end
  end,
  stamps = {
    { "{}{at}[{s}s] GC({int}) {}GC (", "start", "time", "number" },
    { "{}{at}[{ms} msec: {}K, {s} secs]", "start", "time", "duration" },
    { "{}[[{int} GC: before  epoch: {int}", "time", "number" },
    { "{}{at}[{} GC ({} secs]", "start" },
  },
}

return gcm.source("graal-log", options, function(s)
  require("gcm.sources.graal-log.records")(s)
end)

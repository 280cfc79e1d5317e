-- `pause` on a Flight Recorder file, against `jfr view` (JDK 21 or later; the newest is the fastest).
-- GCM_BENCH_JFR names the `jfr` program if the one on PATH is older.

local EVENTS = [[
  GarbageCollection YoungGarbageCollection G1GarbageCollection GCPhasePause GCPhasePauseLevel1
  GCPhasePauseLevel2 GCPhaseParallel GCHeapSummary G1HeapSummary MetaspaceSummary GCReferenceStatistics
  GCCPUTime EvacuationInformation SafepointBegin SafepointEnd SafepointStateSynchronization
  ExecuteVMOperation
]]

-- 89,000 young collections.
local function record(bench, path)
  bench.need("javac", "default-jdk-headless")
  local settings = EVENTS:gsub("%s*(%w+)%s*", "+jdk.%1#enabled=true,")
  local options = "-XX:+UseG1GC -Xms32m -Xmx32m -Xmn1m -XX:ParallelGCThreads=1 -XX:MaxTenuringThreshold=1"
  local recording = ("-XX:StartFlightRecording=settings=none,%smaxsize=0,filename=%s"):format(settings, path)
  bench.run(("java %s %s %s/jvm/Storm.java 89000"):format(options, bench.quote(recording), bench.workloads))
end

return function(bench)
  local input = bench.input("storm.jfr", function(path)
    record(bench, path)
  end)
  local jfr = bench.quote(os.getenv("GCM_BENCH_JFR") or "jfr")
  local peers = {}
  if pcall(bench.run, jfr .. " help view") then
    peers[1] =
      { name = "jfr view gc-pauses", line = jfr .. " view gc-pauses " .. bench.quote(input), target = 20 }
  else
    print("jfr view is left out: set GCM_BENCH_JFR to the jfr program of JDK 21 or later")
  end
  bench.compare({
    title = "pause on a JFR file",
    input = input,
    gcm = bench.gcm("run", "pause", input),
    max_rss = 64,
    peers = peers,
  })
end

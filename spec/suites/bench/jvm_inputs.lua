-- The inputs and peers of the JVM's rows.
local bench = require "spec.suites.bench.bench"
local shell = require "spec.support.shell"

local inputs = {}

local EVENTS = [[
  GarbageCollection YoungGarbageCollection G1GarbageCollection GCPhasePause GCPhasePauseLevel1
  GCPhasePauseLevel2 GCPhasePauseLevel3 GCPhasePauseLevel4 GCPhaseParallel GCHeapSummary G1HeapSummary
  MetaspaceSummary GCReferenceStatistics GCCPUTime EvacuationInformation SafepointBegin SafepointEnd
  SafepointStateSynchronization ExecuteVMOperation
]]

local function run_storm(directory)
  bench.need("javac", "default-jdk-headless")
  local settings = EVENTS:gsub("%s*(%w+)%s*", "+jdk.%1#enabled=true,")
  local options = {
    "-XX:+UseG1GC -Xms32m -Xmx32m -Xmn1m -XX:ParallelGCThreads=1 -XX:MaxTenuringThreshold=1",
    bench.quote(("-Xlog:gc*:file=%s/storm.log::filecount=0"):format(directory)),
    bench.quote(
      ("-XX:StartFlightRecording=settings=none,%smaxsize=0,filename=%s/storm.jfr"):format(settings, directory)
    ),
  }
  bench.run("mkdir " .. bench.quote(directory))
  bench.run(("java %s %s/jvm/Storm.java 89000"):format(table.concat(options, " "), bench.workloads))
end

-- The log and the JFR file of one real run with 89,000 young collections.
function inputs.storm()
  local directory = bench.input("storm", run_storm)
  return directory .. "/storm.log", directory .. "/storm.jfr"
end

local SAMPLE_CMS_LOG = "spec/fixtures/jvmlog/jdk8-cms.log"

-- A log of JDK 8 or older, over and over for about 24 MB, with uptimes that run on. It is a small one of
-- our own, unless GCM_BENCH_OLD_LOG names another, such as a service's.
function inputs.old_log()
  local original = os.getenv("GCM_BENCH_OLD_LOG") or SAMPLE_CMS_LOG
  return bench.input("repeated-" .. original:match("[^/]*$"), function(path)
    local text = shell.read(original):gsub("^OpenJDK.-CommandLine flags:[^\n]*\n", "")
    local length = 1
    for uptime in text:gmatch("(%d+)%.%d%d%d: %[") do
      length = math.max(length, uptime + 10)
    end
    local file <close> = assert(io.open(path, "wb"))
    for round = 0, 24e6 // #text - 1 do
      local moved = text:gsub("%f[%d](%d+)(%.%d%d%d: %[)", function(seconds, rest)
        return ("%d%s"):format(seconds + round * length, rest)
      end)
      assert(file:write(moved))
    end
  end)
end

-- GCM_BENCH_GCVIEWER is a command that writes GCViewer's summary of the log given as its last argument,
-- such as: sh -c 'java -jar gcviewer.jar "$0" summary.csv'
function inputs.race_gcviewer(title, log, targets)
  for _, row in ipairs(targets) do
    local job, target = table.unpack(row)
    bench.compare {
      title = job .. " on " .. title,
      input = log,
      gcm = inputs.job(job, log),
      max_rss = 64,
      peers = { { name = "GCViewer", env = "GCM_BENCH_GCVIEWER", target = target } },
    }
  end
end

-- `jfr view` needs JDK 21 or later; GCM_BENCH_JFR names such a `jfr` if the one on PATH is older.
-- Returns a list of peers, which is empty without one.
function inputs.jfr_views(views, path, target)
  local jfr = bench.quote(os.getenv("GCM_BENCH_JFR") or "jfr")
  if not pcall(bench.run, jfr .. " help view") then
    print("jfr view is left out: set GCM_BENCH_JFR to the jfr program of JDK 21 or later")
    return {}
  end
  local lines = {}
  for index, view in ipairs(views) do
    lines[index] = ("%s view %s %s"):format(jfr, view, bench.quote(path))
  end
  local name = #views == 1 and "jfr view " .. views[1] or ("%d jfr views"):format(#views)
  return { { name = name, line = table.concat(lines, " && "), target = target } }
end

-- The command for `report`, or for one metric.
function inputs.job(name, path)
  return name == "report" and bench.gcm("report", path) or bench.gcm("run", name, path)
end

return inputs

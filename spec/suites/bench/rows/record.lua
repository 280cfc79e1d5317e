-- What `gcm record` costs a program that collects all the time, beyond the runtime's own tracing;
-- and what `perf record` of the same events does.
local shell = require "spec.support.shell"
local statistics = require "gcm.util.statistics"

local ROUNDS = tonumber(os.getenv("GCM_BENCH_RUNS")) or 15
local TARGET = 2 -- per cent

local JAVA = "java -XX:+UseG1GC -Xms256m -Xmx256m -Xmn16m"
local LOG =
  "'-Xlog:gc*,safepoint:file=%s/gc.log:timemillis,timenanos,uptimenanos,pid,tid,level,tags:filecount=0'"

local PERF = "perf record -q -B -N -k CLOCK_MONOTONIC --switch-events -o %s/perf.data "
  .. "-e sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new "
  .. "-e page-faults/period=64/,major-faults/period=1/ -- %s"

local function median(values)
  return statistics.spread(values).median
end

-- The lines take turns at going first. Returns each one's runs.
local function run_rounds(bench, lines)
  local runs = {}
  for round = 1, ROUNDS do
    for turn = 1, #lines do
      local line = lines[(round + turn) % #lines + 1]
      runs[line] = runs[line] or {}
      runs[line][round] = bench.time(line)
    end
  end
  return runs
end

-- Each round gives one ratio, so that drift cancels.
local function print_cost(name, runs, base, measure, target)
  local costs, quarter = {}, (ROUNDS + 3) // 4
  for round, took in ipairs(runs) do
    costs[round] = (took[measure] / base[round][measure] - 1) * 100
  end
  local cost = median(costs)
  local verdict = target and ("; target under %d %%: %s"):format(target, cost < target and "met" or "MISSED")
  local layout = "  %-22s %+5.1f %%  (middle half %+.1f to %+.1f%s)"
  print(layout:format(name, cost, costs[quarter], costs[ROUNDS + 1 - quarter], verdict or ""))
end

return function(bench)
  bench.need("javac", "default-jdk-headless")
  bench.need("perf", "linux-perf")
  local folder = shell.directory()
  bench.run(("javac -d %s %s/Garbage.java"):format(folder, bench.workloads))
  local program = ("-cp %s Garbage"):format(folder)
  local alone = ("%s %s %s"):format(JAVA, LOG:format(folder), program)
  local recorded = ("%s -- %s %s"):format(
    bench.gcm("record", "--own", "--force", "-o", folder .. "/trace.data"),
    JAVA,
    program
  )
  local under_perf = PERF:format(folder, alone)
  local runs = run_rounds(bench, { alone, recorded, under_perf })

  local seconds = {}
  for round, took in ipairs(runs[alone]) do
    seconds[round] = took.seconds
  end
  local values = shell.json("run", "pause", folder .. "/trace.data").results[1].values
  local title =
    "gcm record --own on a JVM that runs for %.1f s, %.0f %% of it in %d pauses; medians of %d rounds"
  print(title:format(median(seconds), values["pause.share"].value * 100, values["pause.count"].value, ROUNDS))
  print_cost("wall time", runs[recorded], runs[alone], "seconds", TARGET)
  print_cost("CPU time, with gcm's", runs[recorded], runs[alone], "cpu", TARGET)
  print_cost("perf record, wall time", runs[under_perf], runs[alone], "seconds")
  print_cost("perf record, CPU time", runs[under_perf], runs[alone], "cpu")
end

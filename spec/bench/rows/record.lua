-- What `gcm record` costs a program that collects all the time, beyond the runtime's own tracing.
local shell = require "spec.support.shell"

local ROUNDS = tonumber(os.getenv("GCM_BENCH_RUNS")) or 15
local TARGET = 2 -- per cent

local JAVA = "java -XX:+UseG1GC -Xms256m -Xmx256m -Xmn16m"
local LOG =
  "'-Xlog:gc*,safepoint:file=%s/gc.log:timemillis,timenanos,uptimenanos,pid,tid,level,tags:filecount=0'"

local function median(values)
  table.sort(values)
  return values[(#values + 1) // 2]
end

return function(bench)
  bench.need("javac", "default-jdk-headless")
  local folder = shell.directory()
  bench.run(("javac -d %s %s/Garbage.java"):format(folder, bench.workloads))
  local program = ("-cp %s Garbage"):format(folder)
  local alone = ("%s %s %s"):format(JAVA, LOG:format(folder), program)
  local recorded = ("%s -- %s %s"):format(
    bench.gcm("record", "--own", "--force", "-o", folder .. "/trace.data"),
    JAVA,
    program
  )

  -- The two take turns at going first, and each round gives one ratio, so that drift cancels.
  local walls, cpus, seconds = {}, {}, {}
  for round = 1, ROUNDS do
    local took = {}
    for _, line in ipairs(round % 2 == 1 and { alone, recorded } or { recorded, alone }) do
      took[line] = bench.time(line)
    end
    walls[round] = (took[recorded].seconds / took[alone].seconds - 1) * 100
    cpus[round] = (took[recorded].cpu / took[alone].cpu - 1) * 100
    seconds[round] = took[alone].seconds
  end

  local values = shell.json("run", "pause", folder .. "/trace.data").results[1].values
  local title =
    "gcm record --own on a JVM that runs for %.1f s, %.0f %% of it in %d pauses; medians of %d rounds"
  print(title:format(median(seconds), values["pause.share"].value * 100, values["pause.count"].value, ROUNDS))
  for _, measure in ipairs({ { "wall time", walls }, { "CPU time, with gcm's", cpus } }) do
    local name, costs = measure[1], measure[2]
    local cost, quarter = median(costs), (ROUNDS + 3) // 4
    local layout = "  %-22s %+5.1f %%  (middle half %+.1f to %+.1f; target under %d %%: %s)"
    print(
      layout:format(
        name,
        cost,
        costs[quarter],
        costs[ROUNDS + 1 - quarter],
        TARGET,
        cost < TARGET and "met" or "MISSED"
      )
    )
  end
end

-- Inputs that several rows share.
local bench = require "spec.suites.bench.bench"
local shell = require "spec.support.shell"

local inputs = {}

local SCHEDULER_EVENTS = "sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new,"
  .. "sched:sched_stat_runtime,sched:sched_process_fork,sched:sched_migrate_task"

-- Traces a command per task until the file has 200 MB. `command` has a %d for its number of loops.
local function record(path, options, command, loops, streamed)
  repeat
    os.remove(path)
    local perf = "perf record -q -m 64M --no-buildid-cache %s -e %s -o %s%s -- "
    local start = perf:format(options, SCHEDULER_EVENTS, streamed and "- > " or "", bench.quote(path))
    bench.run(start .. command:format(loops))
    -- How many switches a loop causes depends on the machine.
    local size = tonumber((bench.run("wc -c < " .. bench.quote(path))))
    loops = math.ceil(loops * 220e6 / size)
  until size >= 200e6
end

local MESSAGING = "perf bench sched messaging -g 4 -l %d"

-- A perf.data of 160 processes that pass messages.
function inputs.scheduler()
  bench.need("perf", "linux-perf")
  return bench.input("sched.data", function(path)
    record(path, "", MESSAGING, 16000)
  end)
end

-- Two processes that wake each other, in perf's pipe form, which can be read as it streams.
function inputs.streamed_scheduler()
  bench.need("perf", "linux-perf")
  return bench.input("sched-pipe.data", function(path)
    record(path, "", "sh -c 'perf bench sched pipe -l %d >/dev/null'", 400000, true)
  end)
end

local SAMPLE, TRACING_DATA, FINISHED_ROUND = 9, 66, 68
local PIPE_HEADER_SIZE, SAMPLE_TIME_OFFSET = 16, 24
local HOUR = 3600 * 1000000000

-- That recording, and then its samples nine more times, each an hour later.
function inputs.tenfold_scheduler()
  local original = inputs.streamed_scheduler()
  return bench.input("sched-pipe-tenfold.data", function(path)
    local data = shell.read(original)
    local file <close> = assert(io.open(path, "wb"))
    assert(file:write(data))
    for round = 1, 9 do
      local at = PIPE_HEADER_SIZE + 1
      while at < #data do
        local kind, size = string.unpack("=I4xxI2", data, at)
        assert(size > 0, "a record of the recording is damaged")
        if kind == SAMPLE then
          local time, rest = string.unpack("=i8", data, at + SAMPLE_TIME_OFFSET)
          local later = string.pack("=i8", time + round * HOUR)
          assert(file:write(data:sub(at, rest - 9), later, data:sub(rest, at + size - 1)))
        elseif kind == FINISHED_ROUND then
          assert(file:write(data:sub(at, at + size - 1)))
        end
        at = at + size + (kind == TRACING_DATA and string.unpack("=I4", data, at + 8) or 0)
      end
    end
  end)
end

-- A directory: the 160 processes with a JVM among them that allocates all the time, and its log.
function inputs.crowded_jvm()
  bench.need("perf", "linux-perf")
  bench.need("javac", "default-jdk-headless")
  return bench.input("crowded-jvm.data", function(path)
    local classes = bench.quote(path .. "-classes")
    bench.run(
      ("mkdir %s && javac -d %s %s/jvm/Storm.java"):format(bench.quote(path), classes, bench.workloads)
    )
    local log = ("-Xlog:gc*,safepoint:file=%s/gc.log:timenanos,pid,tid,tags:filecount=0"):format(path)
    local java = ("java -XX:+UseG1GC -Xmx64m -Xmn8m %s -cp %s Storm 1000000"):format(
      bench.quote(log),
      classes
    )
    local script = java:gsub("%%", "%%%%") .. " & " .. MESSAGING .. "; kill $!; wait"
    record(path .. "/data", "-k CLOCK_MONOTONIC --switch-events", "sh -c " .. bench.quote(script), 11000)
    bench.run("rm -r " .. classes)
  end)
end

inputs.SMALL_JVM_LOG = "spec/fixtures/jvmlog/jdk17-g1.log"

return inputs

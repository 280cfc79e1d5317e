-- Inputs that several rows share.
local bench = require "spec.bench.bench"
local shell = require "spec.support.shell"

local inputs = {}

local SCHEDULER_EVENTS = "sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new,"
  .. "sched:sched_stat_runtime,sched:sched_process_fork,sched:sched_migrate_task"

-- A perf.data of 200 MB or more: 160 processes that pass messages, traced per task.
function inputs.scheduler()
  bench.need("perf", "linux-perf")
  return bench.input("sched.data", function(path)
    -- How many switches a loop causes depends on the machine.
    local loops = 16000
    repeat
      os.remove(path)
      bench.run(
        ("perf record -q -m 64M --no-buildid-cache -e %s -o %s -- perf bench sched messaging -g 4 -l %d"):format(
          SCHEDULER_EVENTS,
          bench.quote(path),
          loops
        )
      )
      local size = tonumber((bench.run("wc -c < " .. bench.quote(path))))
      loops = math.ceil(loops * 220e6 / size)
    until size >= 200e6
  end)
end

inputs.SMALL_JVM_LOG = "spec/fixtures/jvmlog/jdk17-g1.log"

-- A real log's collections over and over, with uptimes and ids that run on.
local function write_long_log(path)
  local head, body = shell.read(inputs.SMALL_JVM_LOG):match("^(.-\n)(%[[^\n]*GC%(0%).*GC%(25%) User[^\n]*\n)")
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(head))
  for round = 0, 101e6 // #body do
    local text = body:gsub("%[([%d.]+)s%]", function(uptime)
      return ("[%.3fs]"):format(uptime + 5 * round)
    end)
    assert(file:write((text:gsub("GC%((%d+)%)", function(id)
      return ("GC(%d)"):format(id + 26 * round)
    end))))
  end
end

function inputs.jvm_log()
  return bench.input("jvm-g1.log", write_long_log)
end

return inputs

-- Inputs that several rows share.
local bench = require "spec.bench.bench"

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
        ("perf record -q -m 64M --no-buildid-cache -e %s -o %s -- perf bench sched messaging -g 4 -l %d")
          :format(SCHEDULER_EVENTS, bench.quote(path), loops)
      )
      local size = tonumber((bench.run("wc -c < " .. bench.quote(path))))
      loops = math.ceil(loops * 220e6 / size)
    until size >= 200e6
  end)
end

return inputs

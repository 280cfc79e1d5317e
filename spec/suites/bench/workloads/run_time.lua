-- The same handler as run_time.py: each thread's time from its switch-in to its switch-out.
local gcm = require "gcm"

return gcm.metric("run-time", "Time on a CPU per thread", function(m)
  local since, ran = {}, {}
  m:on("sched:sched_switch", function(e)
    local time, previous = e.time, e.prev_pid
    local start = since[previous]
    if start then
      ran[previous] = (ran[previous] or 0) + time - start
      since[previous] = false
    end
    since[e.next_pid] = time
  end)

  local threads = m:table("threads", { columns = { "tid", "ran:ns" }, sort = "ran" })
  m:flush(function()
    for tid, total in pairs(ran) do
      threads:add { tid = tid, ran = total }
    end
  end)
end)

-- How often each thread came back on another CPU, where its caches are cold.
local gcm = require "gcm"

return gcm.metric("migrations", "Moves of threads between CPUs", function(m)
  local migrations = m:sum("migrations", "count", { by = { "tid", "comm" } })
  local last_cpu = {}
  m:on("thread.interval", { state = "running" }, function(e)
    local last = last_cpu[e.thread]
    if last and e.cpu and last ~= e.cpu then
      migrations:add(1, e.tid, e.comm)
    end
    last_cpu[e.thread] = e.cpu
  end)
end)

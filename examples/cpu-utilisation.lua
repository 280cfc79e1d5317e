-- How busy each CPU was. Try it with `--by 100ms`.
local gcm = require "gcm"

return gcm.metric("cpu-utilisation", "The share of time that each CPU ran a thread", function(m)
  local busy = m:sum("busy", "ns", { by = "cpu", hidden = true })
  busy:observe("thread.interval", "duration", { state = "running" })
  local cpus = m:table("cpus", { columns = { "cpu", "busy:ns", "utilisation:ratio" }, sort = "+cpu" })
  m:finish(function(scope)
    for _, row in ipairs(busy:rows()) do
      cpus:add { cpu = row.cpu, busy = row.total, utilisation = row.total / scope.wall }
    end
  end)
end)

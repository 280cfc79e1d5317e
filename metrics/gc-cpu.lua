local gcm = require "gcm"

return gcm.metric("gc-cpu", "CPU time that the collector used", function(m)
  m:sum("gc.cpu_time", "ns", { help = "as the runtime reports it" }):observe("gc.collection", "cpu_time")
end)

local gcm = require "gcm"

return gcm.metric("memory", "The most memory that the process was seen to hold", function(m)
  m:max("memory.working_set.peak", "bytes", { help = "resident" }):observe("memory.usage", "working_set")
  m:max("memory.virtual.peak", "bytes", { help = "address space" }):observe("memory.usage", "virtual")
  m:max("memory.heap.peak", "bytes", { help = "managed heap in use" }):observe("memory.usage", "heap")
end)

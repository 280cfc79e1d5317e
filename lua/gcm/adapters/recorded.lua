-- What `gcm record` knows of the runtimes' traces: that an empty one means no collections, or why there
-- is none. To somebody who holds such a recording, the usual advice to make one is no help.
local gcm = require "gcm"

local FROM_A_RUNTIME =
  { "gc.pause", "gc.collection", "gc.config", "gc.out_of_memory", "gc.phase", "gc.thread", "runtime.stop" }

return gcm.adapter("recorded", { emits = { "gc.alloc", table.unpack(FROM_A_RUNTIME) } }, function(a)
  local function explain(why)
    for _, name in ipairs(FROM_A_RUNTIME) do
      a:lacks(name, why or ("the recorded runtime's trace has no %s events"):format(name))
    end
  end
  if a:has("gcm.traced") then
    a:on("gcm.traced", function() end)
    a:supplies("gc.pause")
    a:supplies("gc.collection")
  end
  a:on("gcm.lack", function(e)
    if not a:has("gc.pause") then
      explain(e.reason)
    elseif a:wants("gc.pause") then
      a:warn(e.reason)
    end
  end)
  a:flush(function()
    a:lacks("gc.alloc", "allocations are sampled only in a JVM or .NET, and only with `--for alloc`")
    explain(not a:has("gc.pause") and "no runtime wrote a GC trace into the recording")
  end)
end)

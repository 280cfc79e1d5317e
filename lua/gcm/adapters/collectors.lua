-- Names the collector's threads from what the kernel calls them, which is cut to 15 bytes.
local gcm = require "gcm"

-- The start of a name, its runtime, and when such a thread works.
local NAMES = {
  { "VM Thread", "jvm", "pause" },
  { "GC Thread#", "jvm", "pause" },
  { "ParGC Thread#", "jvm", "pause" },
  { "RuntimeWorker#", "jvm", "pause" },
  { "G1 Main Marker", "jvm", "concurrent" },
  { "G1 Conc#", "jvm", "concurrent" },
  { "G1 Refine#", "jvm", "concurrent" },
  { "G1 Service", "jvm", "concurrent" },
  { "G1 Young RemSet", "jvm", "concurrent" },
  { "CMS Main Thread", "jvm", "concurrent" },
  { "CMS Thread#", "jvm", "both" },
  { "ZDriver", "jvm", "concurrent" },
  { "ZDirector", "jvm", "concurrent" },
  { "ZWorker", "jvm", "both" },
  { "XDriver", "jvm", "concurrent" },
  { "XDirector", "jvm", "concurrent" },
  { "XWorker", "jvm", "both" },
  { "Shenandoah Cont", "jvm", "concurrent" },
  { "Shenandoah GC T", "jvm", "both" },
  { ".NET Server GC", "dotnet", "pause" },
  { ".NET BGC", "dotnet", "concurrent" },
}

return gcm.adapter("collectors", { emits = { "gc.thread" } }, function(a)
  a:on("thread.name", function(e)
    local comm = e.comm or ""
    for _, name in ipairs(NAMES) do
      if comm:find(name[1], 1, true) == 1 then
        local pid, tid = e.local_pid or e.pid, e.local_tid or e.tid
        a:emit("gc.thread", { pid = pid, tid = tid, domain = pid, runtime = name[2], role = name[3] })
        return
      end
    end
  end)
end)

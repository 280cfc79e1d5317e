-- Names the collector's threads from what the kernel calls them, which is cut to 15 bytes.
local gcm = require "gcm"
local memo = require "gcm.util.memo"
local tables = require "gcm.util.tables"

return gcm.adapter("collectors", { emits = { "gc.thread" } }, function(a)
  local runtimes = gcm.runtimes()
  local kind_of = memo(function(comm)
    for _, runtime in ipairs(tables.sorted_keys(runtimes)) do
      local threads = runtimes[runtime].threads or {}
      for _, pattern in ipairs(tables.sorted_keys(threads)) do
        if comm:find(pattern) then
          return { runtime = runtime, role = threads[pattern] }
        end
      end
    end
    return false
  end)
  a:on("thread.name", function(e)
    local kind = kind_of[e.comm or ""]
    if kind then
      local pid, tid = e.local_pid or e.pid, e.local_tid or e.tid
      a:emit("gc.thread", { pid = pid, tid = tid, domain = pid, runtime = kind.runtime, role = kind.role })
    end
  end)
end)

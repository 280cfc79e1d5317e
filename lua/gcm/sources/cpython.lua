-- The log that `gcm record` has CPython write from gc.callbacks. All processes append to one, each
-- with a header of its own.
local gcm = require "gcm"

local function detect(line)
  return line:match("^gcm cpython (%d+) ")
end

return gcm.source("cpython-log", { detect = detect }, function(s, version)
  if version ~= "1" then
    s:fail(("this log is of version %s; it needs a newer gcm"):format(version))
  end
  s:clock({ to_monotonic = 0 })
  local collection = s:event("cpython.gc", {
    start = "time",
    duration = "ns",
    generation = "id",
    collected = "count",
    uncollectable = "count",
  })
  local e = {}
  s:on(function(line)
    local start, stop, pid, tid, generation, collected, uncollectable =
      line:match("^gc (%d+) (%d+) (%d+) (%d+) ([012]) (%d+) (%d+)$")
    e.start, e.time, e.pid, e.tid = s:number(start), s:number(stop), s:number(pid), s:number(tid)
    if e.start and e.time and e.time >= e.start and select(2, s:line()) then
      e.duration, e.generation = e.time - e.start, s:number(generation)
      e.collected, e.uncollectable = s:number(collected), s:number(uncollectable)
      collection(e)
    elseif not detect(line) then
      s:unreadable()
    end
  end)
end)

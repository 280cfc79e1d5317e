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
  local fields =
    { start = "time", duration = "ns", generation = "id", collected = "count", uncollectable = "count" }
  -- A free-threaded build collects the whole heap each time, and lets the program run for a part of it.
  local emitters = {}
  local function declare(kind)
    emitters[kind] = emitters[kind] or s:event(kind == "gc" and "cpython.gc" or "cpython.whole_gc", fields)
    return emitters[kind]
  end
  for line in s:head() do
    if detect(line) then
      declare(line:find("t$") and "whole" or "gc")
    end
  end
  local e = {}
  s:on(function(line)
    local kind, start, stop, pid, tid, generation, collected, uncollectable =
      line:match("^(%l+) (%d+) (%d+) (%d+) (%d+) ([012]) (%d+) (%d+)$")
    e.start = s:number(start)
    e.time = s:number(stop)
    local is_whole_line = select(2, s:line())
    if (kind == "gc" or kind == "whole") and e.start and e.time and e.time >= e.start and is_whole_line then
      e.pid = s:number(pid)
      e.tid = s:number(tid)
      e.duration = e.time - e.start
      e.generation = s:number(generation)
      e.collected = s:number(collected)
      e.uncollectable = s:number(uncollectable)
      declare(kind)(e)
    elseif is_whole_line and s:number(line:match("^lost (%d+)$")) then
      s:lost(s:number(line:match("%d+")) --[[@as integer]])
    elseif not detect(line) then
      s:unreadable()
    end
  end)
end)

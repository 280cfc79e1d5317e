-- The `threads` file of `gcm record`. Its first line ends with what to add to its times for the date.
-- Each other line tells what a thread did from TIME on, for LENGTH:
--   TIME PID TID LENGTH RUNNING WAITING TURNS STATE WCHAN NAME
-- Its state and wchan are those at the end. "TIME every INTERVAL" says how often threads were read.
local gcm = require "gcm"

local function detect(line)
  return line:match("^gcm threads (%d+ ?%d*)$")
end

-- Metrics state an interval of 10 ms, so one that is much longer needs a warning.
local SLOW = 20000000
local FIELDS = { "time", "pid", "tid", "length", "running", "waiting", "turns", "state", "wchan", "comm" }

return gcm.source("gcm-threads", { detect = detect, rank = "none" }, function(s, header)
  local version, to_unix = header:match("^(%d+) ?(%d*)$")
  if version ~= "1" then
    s:fail(("these readings are of version %s; they need a newer gcm"):format(version))
  end
  s:clock({ to_monotonic = 0, to_unix = s:number(to_unix), unix_error = 1000000 })
  s:event(
    "proc.reading",
    { length = "ns", running = "ns", waiting = "ns", turns = "count", state = "text", wchan = "text" }
  )
  local emit = s:emitter("proc.reading", FIELDS)
  local read = s:template "{int} {int} {int} {int} {int} {int} {int} {text} {text} {text}"
  local read_interval, slowest = s:template "{int} every {int}{end}", 0
  s:on(function(line)
    local time, pid, tid, length, running, waiting, turns, state, wchan, name = read(line, 1)
    if time and select(2, s:line()) then
      wchan = wchan ~= "-" and wchan or nil
      name = name ~= "" and name or nil -- A thread that has ended has none.
      emit(time, pid, tid, length, running, waiting, turns, state, wchan, name)
      return
    end
    local at, interval = read_interval(line, 1)
    if at and select(2, s:line()) then
      s:cover(at)
      slowest = math.max(slowest, interval)
    elseif not detect(line) then
      s:unreadable()
    end
  end)
  s:finish(function()
    if slowest > SLOW then
      local interval = gcm.format(slowest, "ns")
      s:warn(("to limit its cost, /proc was at times read only every %s"):format(interval))
    end
  end)
end)

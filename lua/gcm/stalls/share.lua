-- For `why`: says so when GC is the lesser part of what stalled the program.
local causes = require "gcm.causes"
local gcm = require "gcm"
local grouping = require "gcm.stalls.grouping"
local scheduler = require "gcm.scheduler"
local stalls = require "gcm.stalls"

-- A pause with one of these reasons is part of a longer safepoint.
local INSIDE_ANOTHER_STOP = { "Heap Dump Initiated GC", "Heap Inspection Initiated GC" }

---@param m gcm.Metric
---@param of_pauses gcm.Instrument has a value only where the trace tells of pauses
return function(m, of_pauses)
  local totals = m:sum("why.evidence.stalls", "ns", { hidden = true, by = "cause" })
  local pauses = m:sum("why.evidence.long_pauses", "ns", { hidden = true })
  local halts = m:sum("why.evidence.long_halts", "ns", { hidden = true })
  local options = { over = stalls.OVER, in_passing = true }
  -- Without the scheduler's events a long pause is a stall by itself, so these can be added up in C.
  if not scheduler.coverage(m).waits then
    local long, alone = { ">=", stalls.OVER }, { "~=", INSIDE_ANOTHER_STOP }
    pauses:observe("gc.pause", "duration", { duration = long, reason = alone })
    halts:observe("gc.pause", "safepoint", { safepoint = long, reason = alone })
    options.pause_reasons = INSIDE_ANOTHER_STOP
  end
  stalls.follow(m, options, function(stall)
    if grouping.may_be_meant(stall) then
      return
    end
    for cause, time in pairs(stall.symptom.times) do
      totals:add(time, cause)
    end
  end)
  m:conclude(function()
    local times = { gc = pauses:value() or 0, safepoint = halts:value() or 0 }
    for _, row in ipairs(totals:rows()) do
      times[row.cause] = (times[row.cause] or 0) + row.total
    end
    local gc, others, greatest = times.gc, 0, nil
    for _, cause in ipairs(causes.of_stalls) do
      local time = times[cause.name] or 0
      if cause.name ~= "gc" and cause.name ~= "unknown" and time > 0 then
        others = others + time
        greatest = (not greatest or time > times[greatest.name]) and cause or greatest
      end
    end
    if of_pauses:value() and greatest and others > gc and others >= stalls.OVER then
      local text = "GC is the lesser part of what stalled the program: %s of %s in stalls of %s or more. "
        .. "Of the rest, most was spent %s; `gcm run stalls` explains them."
      local amounts = { gcm.format(gc, "ns"), gcm.format(gc + others, "ns"), gcm.format(stalls.OVER, "ns") }
      m:note(text:format(amounts[1], amounts[2], amounts[3], greatest.phrase))
    end
  end)
end

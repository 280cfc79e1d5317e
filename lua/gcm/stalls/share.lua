-- For `why`: says so when GC is the lesser part of what stalled the program.
local causes = require "gcm.causes"
local gcm = require "gcm"
local stalls = require "gcm.stalls"

---@param m gcm.Metric
---@param of_pauses gcm.Instrument has a value only where the trace tells of pauses
return function(m, of_pauses)
  local totals = m:sum("why.evidence.stalls", "ns", { hidden = true, by = "cause" })
  stalls.follow(m, { over = stalls.OVER, in_passing = true }, function(stall)
    for cause, time in pairs(stall.symptom.times) do
      totals:add(time, cause)
    end
  end)
  m:conclude(function()
    local gc, others, greatest = 0, 0, nil
    for _, row in ipairs(totals:rows()) do
      if row.cause == "gc" then
        gc = row.total
      elseif row.cause ~= "unknown" then
        others = others + row.total
        greatest = (not greatest or row.total > greatest.total) and row or greatest
      end
    end
    if of_pauses:value() and greatest and others > gc and others >= stalls.OVER then
      local text = "GC is the lesser part of what stalled the program: %s of %s in stalls of %s or more. "
        .. "Of the rest, most was spent %s; `gcm run stalls` explains them."
      local amounts = { gcm.format(gc, "ns"), gcm.format(gc + others, "ns"), gcm.format(stalls.OVER, "ns") }
      m:note(text:format(amounts[1], amounts[2], amounts[3], causes.named[greatest.cause].phrase))
    end
  end)
end

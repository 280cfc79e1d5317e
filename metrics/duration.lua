local gcm = require "gcm"

return gcm.metric("duration", "How long marked iterations took", function(m)
  m:histogram("duration", "ns", { help = "of an iteration" }):observe("iteration", "duration")

  -- Iterations without an operation count stay out of both sides of the ratio.
  local counted = m:sum("duration.counted", "ns", { hidden = true })
  local ops = m:sum("duration.ops", "count", { hidden = true })
  m:ratio("duration.per_op", "ns", "duration.counted", "duration.ops")
  m:on("iteration", function(e)
    counted:add(e.ops and e.duration)
    ops:add(e.ops)
  end)
end)

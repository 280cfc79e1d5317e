local gcm = require "gcm"

return gcm.metric("duration", "How long marked iterations took", function(m)
  m:histogram("duration", "ns", { help = "of an iteration" }):observe("iteration", "duration")

  -- Iterations without an operation count stay out of both sides of the ratio.
  m:sum("duration.counted", "ns", { hidden = true }):observe("iteration", "duration", { ops = { ">=", 0 } })
  m:sum("duration.ops", "count", { hidden = true }):observe("iteration", "ops")
  m:ratio("duration.per_op", "ns", "duration.counted", "duration.ops", { help = "of one operation" })
end)

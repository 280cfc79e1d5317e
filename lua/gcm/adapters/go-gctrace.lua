-- Go's gctrace lines. A cycle is two stops of the world with concurrent marking between them.
local gcm = require "gcm"

local options = { emits = { "gc.pause", "gc.collection", "gc.phase" } }

return gcm.adapter("go-gctrace", options, function(a)
  for _, type in ipairs(options.emits) do
    a:supplies(type)
  end
  a:lacks("gc.stall", "gctrace gives only the sum of mark assists: record an execution trace")
  local wants_phases = a:wants("gc.phase")

  a:on("go.gctrace", function(e)
    local reason = e.forced and "forced" or nil
    local domain = e.run > 1 and "run " .. e.run or nil
    local start = e.start

    local function part(name, duration, concurrent)
      local fields = { runtime = "go", domain = domain, collection = e.number }
      fields.name, fields.start, fields.duration = name, start, duration
      start = start + duration
      if not concurrent then
        fields.reason = reason
        a:emit("gc.pause", fields)
      end
      if wants_phases then
        fields.reason, fields.level, fields.concurrent = nil, 0, concurrent
        a:emit("gc.phase", fields)
      end
    end
    part("GC sweep termination", e.sweep_termination, false)
    part("GC concurrent mark phase", e.mark, true)
    part("GC mark termination", e.mark_termination, false)

    a:emit("gc.collection", {
      runtime = "go",
      domain = domain,
      start = e.start,
      duration = e.duration,
      number = e.number,
      generation = 2,
      name = "GC",
      reason = reason,
      type = "background",
      compacting = false,
      pause = e.sweep_termination + e.mark_termination,
      longest_pause = math.max(e.sweep_termination, e.mark_termination),
      final_pause = e.mark_termination,
      heap_before = e.heap_start,
      heap_after = e.heap_live,
      cpu_time = e.sweep_termination_cpu
        + e.assist_cpu
        + e.background_cpu
        + e.idle_cpu
        + e.mark_termination_cpu,
    })
  end)
end)

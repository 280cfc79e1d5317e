-- Go's gctrace lines. A cycle is two stops of the world with concurrent marking between them.
local gcm = require "gcm"

---@param e gcm.Event
---@return string?
local function domain_of(e)
  return e.run and e.run > 1 and "run " .. e.run or nil
end

---The function gives what was allocated from the end of the cycle before to the end of this one.
---@return fun(e: gcm.Event): integer?
local function new_allocation_counter()
  local run, number, live
  return function(e)
    local follows = e.run == run and e.number == number + 1
    local allocated = follows and math.max(e.heap_end - live, 0) or nil
    run, number, live = e.run, e.number, e.heap_live
    return allocated
  end
end

local options = { emits = { "gc.pause", "gc.collection", "gc.phase", "gc.out_of_memory" } }

return gcm.adapter("go-gctrace", options, function(a)
  for _, type in ipairs { "gc.pause", "gc.collection", "gc.phase" } do
    a:supplies(type)
  end
  a:lacks("gc.stall", "gctrace gives only the sum of mark assists: record an execution trace")
  local wants_phases = a:wants("gc.phase")
  local allocated_by = new_allocation_counter()

  a:on("go.oom", function(e)
    a:emit("gc.out_of_memory", { runtime = "go", domain = domain_of(e), space = "heap" })
  end)

  a:on("go.gctrace", function(e)
    local reason = e.forced and "forced" or nil
    local domain = domain_of(e)
    local start = e.start

    local function part(name, duration, concurrent)
      local fields = { runtime = "go", domain = domain, collection = e.number }
      fields.name, fields.start, fields.duration = name, start, duration
      start = start + duration
      if not concurrent then
        fields.reason = reason
        fields.series = e.series and (e.pid or "") .. e.series
        a:emit("gc.pause", fields)
        fields.series = nil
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
      heap_size = e.heap_goal,
      allocated = allocated_by(e),
      trigger = e.forced and "explicit" or "allocation",
      cpu_time = e.sweep_termination_cpu
        + e.assist_cpu
        + e.background_cpu
        + e.idle_cpu
        + e.mark_termination_cpu,
    })
  end)
end)

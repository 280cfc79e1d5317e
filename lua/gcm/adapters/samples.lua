-- What `gcm record` samples beside the kernel's and the runtime's traces.
local gcm = require "gcm"

---An end closes the latest begin of its name and thread; one without a name closes any.
---@param a gcm.Adapter
local function pair_marks(a)
  local open, counts, unmatched = {}, {}, 0
  local function close(e)
    for index = #open, 1, -1 do
      if
        (not e.name or e.name == open[index].name) and (not e.tid or e.tid == (open[index].tid or e.tid))
      then
        return table.remove(open, index)
      end
    end
    unmatched = unmatched + 1
    return nil
  end
  a:on("gcm.mark", { edge = "begin" }, function(e)
    table.insert(open, gcm.copy(e))
  end)
  a:on("gcm.mark", { edge = "end" }, function(e)
    local b = close(e)
    if b then
      local start, index, ops = b.at or b.time, counts[b.name or ""] or 0, e.ops or b.ops
      counts[b.name or ""] = index + 1
      a:emit("iteration", {
        start = start,
        duration = math.max((e.at or e.time) - start, 0),
        name = b.name,
        index = e.index or b.index or index,
        ops = ops ~= 0 and ops or nil,
        allocated = e.allocated,
        warmup = e.warmup or b.warmup,
        pid = e.pid or b.pid,
        tid = e.tid or b.tid,
      })
    end
  end)
  a:flush(function()
    if unmatched + #open > 0 then
      a:warn(("marks without their begin or end are left out: %d"):format(unmatched + #open))
    end
  end)
end

local MADE_FROM = {
  ["gcm.memory"] = "memory.usage",
  ["gcm.cpu_stat"] = "cgroup.cpu",
  ["gcm.unavailable"] = "counter.caveat",
  ["gcm.mark"] = "iteration",
}

local NO_CPU_STAT = "the recorder saw no quota, but before Linux 6.6 it cannot see one above its container"

local options = { emits = { "memory.usage", "cgroup.cpu", "counter.caveat", "iteration" } }

return gcm.adapter("samples", options, function(a)
  if a:wants("memory.usage") then
    a:on("gcm.memory", function(e)
      a:emit("memory.usage", { working_set = e.working_set, virtual = e.virtual })
    end)
  end
  if a:wants("cgroup.cpu") then
    a:on("gcm.cpu_stat", function(e)
      a:emit("cgroup.cpu", {
        cgroup = e.cgroup,
        periods = e.periods,
        throttled_periods = e.throttled_periods,
        throttled_time = e.throttled_time,
        usage = e.usage,
        quota = e.quota,
        period = e.period,
        cpus = e.cpus,
      })
    end)
  end
  a:on("gcm.unavailable", function(e)
    a:emit("counter.caveat", { counter = e.counter, missing = e.reason })
  end)
  if a:wants("iteration") then
    pair_marks(a)
  end
  a:flush(function()
    for raw, uniform in pairs(MADE_FROM) do
      if a:has(raw) then
        a:supplies(uniform)
      end
    end
    if a:has("gcm.memory") and not a:has("gcm.cpu_stat") then
      a:lacks("cgroup.cpu", NO_CPU_STAT)
    end
  end)
end)

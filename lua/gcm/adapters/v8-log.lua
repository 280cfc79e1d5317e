-- V8's --trace-gc and --trace-gc-nvp lines. Each is one pause of one isolate.
local gcm = require "gcm"
local phases = require "gcm.phases"

local options = { emits = { "gc.pause", "gc.collection", "gc.phase" } }

return gcm.adapter("v8-log", options, function(a)
  for _, type in ipairs(options.emits) do
    a:supplies(type)
  end
  a:lacks("gc.stall", "the log has only the sum of marking steps: use `--trace-event-categories v8`")
  local wants_collections, wants_phases = a:wants("gc.collection"), a:wants("gc.phase")
  local numbers, latest = {}, {}

  local function phase(fields)
    fields.runtime, fields.domain, fields.collection = "v8", latest.domain, latest.collection
    fields.concurrent = fields.concurrent or false
    a:emit("gc.phase", fields)
  end

  local emit_pause =
    a:emitter("gc.pause", { "runtime", "domain", "start", "duration", "name", "reason", "collection" })
  a:on_fields(
    "v8.gc",
    { "isolate", "start", "duration", "name", "reason" },
    function(domain, start, duration, name, reason)
      local number = (numbers[domain] or 0) + 1
      numbers[domain] = number
      latest.domain, latest.name, latest.collection = domain, name, number
      emit_pause("v8", domain, start, duration, name, reason, number)
    end
  )
  if not (wants_collections or wants_phases) then
    return
  end

  a:on("v8.gc", function(e)
    local domain, start, duration, name, number = e.isolate, e.start, e.duration, e.name, latest.collection
    if wants_collections then
      a:emit("gc.collection", {
        runtime = "v8",
        domain = domain,
        start = start,
        duration = duration,
        number = number,
        generation = (name:find("^Scavenge") or name:find("Minor")) and 0 or 2,
        name = name,
        reason = e.reason,
        type = "blocking",
        pause = duration,
        longest_pause = duration,
        heap_before = e.heap_before,
        heap_after = e.heap_after,
        promoted = e.promoted,
      })
    end
    if wants_phases then
      phase { name = name, start = start, duration = duration, level = 0 }
      if (e.incremental or 0) > 0 then
        phase { name = "incremental marking", duration = e.incremental, level = 0, concurrent = true }
      end
    end
  end)

  if wants_phases then
    a:on("v8.gc.step", function(e)
      local parent = e.parent and latest.name .. phases.SEPARATOR .. e.parent or latest.name
      phase { name = e.name, duration = e.duration, level = e.parent and 2 or 1, parent = parent }
    end)
  end
end)

-- One pause was long enough for clients to time out, whatever its reason.
local words = require "gcm.diagnose.words"

local FULL_ADVICE = "A full collection takes time in proportion to the live heap. "
  .. "A collector that works beside the program avoids it: %s."

---@param m gcm.Metric
---@return gcm.RuleCheck
return function(m)
  local long = m:param("long", 1e9, "the pause from which there is a note; five times as long is a problem")
  return function(heap)
    -- The rules on explicit collections and heap dumps report their own pauses.
    local triggers = { "allocation", "large", "metaspace", "periodic", "other", "unknown", "unexplained" }
    local all = heap:collections { trigger = triggers }
    if all.longest < long then
      return nil, heap.pause == 0 and words.NO_PAUSES or nil
    end
    local is_full = heap:collections({ trigger = triggers, full = true }).longest == all.longest
    local advice = "`gcm run why` tells whether the collector was working, or waiting for a CPU or for swap."
    if is_full and heap:pick { Serial = true, Parallel = true, false } then
      advice = FULL_ADVICE:format(
        (heap:version() or 0) >= 15 and "-XX:+UseG1GC or -XX:+UseZGC" or "-XX:+UseG1GC"
      ) .. " " .. advice
    end
    return {
      severity = all.longest >= 5 * long and "problem" or "note",
      start = all.longest_at,
      cost = all.longest,
      evidence = ("The longest pause stopped the program for %s, in a %s%s."):format(
        words.time(all.longest),
        is_full and "full collection" or "collection",
        all.longest_at and " that began at " .. m:when(all.longest_at) or ""
      ),
      advice = advice,
    }
  end
end

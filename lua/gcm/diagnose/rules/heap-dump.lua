-- A tool asked for collections, as a heap dump or a class histogram does.
local words = require "gcm.diagnose.words"

---@param m gcm.Metric
---@return gcm.RuleCheck
return function(m)
  return function(heap)
    local asked = heap:collections { trigger = "tool" }
    if asked.count == 0 then
      return nil, not heap:has_triggers() and words.NO_TRIGGERS or nil
    end
    return {
      severity = asked.count >= 5 and asked.time >= 1e9 and "problem" or "note",
      start = asked.first,
      cost = asked.time,
      evidence = ("A heap dump, a class histogram or another tool set off %s%s. %s"):format(
        words.counted(asked.count, "collection"),
        words.when(m, asked),
        words.pauses(m, heap, asked)
      ),
      advice = "If nobody did this by hand, look for a monitor or a profiler that does.",
    }
  end
end

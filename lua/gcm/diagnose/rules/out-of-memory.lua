-- The runtime says that it ran out of memory.
local words = require "gcm.diagnose.words"

local NAMES = { heap = "heap", metaspace = "metaspace", other = "memory outside the heap" }

---@param m gcm.Metric
---@return gcm.RuleCheck
return function(m)
  return function(heap)
    for _, space in ipairs { "heap", "metaspace", "other" } do
      local failures = heap.out_of_memory[space]
      if failures then
        local times = failures.count > 1 and " " .. words.times(failures.count) or ""
        local advice = "Keep less alive, or raise " .. words.heap_flag(heap) .. "."
        return {
          start = failures.first,
          evidence = ("The program ran out of %s%s%s."):format(NAMES[space], times, words.when(m, failures)),
          advice = space == "heap" and advice or nil,
        }
      end
    end
    return nil
  end
end

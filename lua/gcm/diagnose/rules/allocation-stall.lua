-- Threads had to wait for memory, because a concurrent collector fell behind.
local words = require "gcm.diagnose.words"

---@param heap gcm.Heap
---@return string
local function advice(heap)
  local more = "Raise " .. words.heap_flag(heap)
  local version = heap:version() or 0
  if heap.config.collector ~= "ZGC" then
    return more .. ", or give the collector more CPUs."
  elseif version == 21 or version == 22 then
    more = more .. ", make sure that -XX:+ZGenerational is on"
  elseif version > 0 and version < 21 then
    more = more .. ", move to the generational ZGC of JDK 21 or later"
  end
  return more .. ", or give the collector more threads with -XX:ConcGCThreads if CPUs are free."
end

---@param m gcm.Metric
---@return gcm.RuleCheck
return function(m)
  return function(heap)
    local stalls, collector = heap.stalls, heap.config.collector
    local share = heap:share(stalls.time)
    local evidence, is_problem
    if stalls.count == 0 and collector ~= "ZGC" and collector ~= "Shenandoah" then
      return false
    elseif stalls.count == 0 then
      return nil, not m:has("gc.stall") and "the trace does not report waits for memory" or nil
    elseif collector == "Shenandoah" then
      -- It slows allocating threads a little on purpose, and logs only the sums.
      if share < 0.05 then
        return nil
      end
      evidence = ("Pacing held threads back for %s in all, to let the collector keep up."):format(
        words.time(stalls.time)
      )
      is_problem = share >= 0.1
    else
      evidence = ("Threads waited for memory %s%s, for %s in all. The longest wait was %s%s."):format(
        words.times(stalls.count),
        words.when(m, stalls),
        words.time(stalls.time),
        words.time(stalls.longest),
        stalls.longest_at and ", at " .. m:when(stalls.longest_at) or ""
      )
      is_problem = share >= 0.005 or stalls.longest >= 100e6
    end
    return {
      severity = is_problem and "problem" or "note",
      start = stalls.first,
      cost = stalls.time,
      evidence = evidence,
      advice = "The collector frees memory more slowly than it is allocated. " .. advice(heap),
      explains = { "overhead" },
    }
  end
end

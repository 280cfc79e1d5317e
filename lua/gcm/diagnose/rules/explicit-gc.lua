-- The program asks for collections itself.
local words = require "gcm.diagnose.words"

local CALLS =
  { jvm = "System.gc()", dotnet = "GC.Collect()", go = "runtime.GC()", v8 = "gc()", "the collector" }
local CONCURRENT =
  "Remove the call. Until then, -XX:+ExplicitGCInvokesConcurrent makes it a concurrent cycle."
local DISABLE =
  "Remove the call. -XX:+DisableExplicitGC ignores it, but direct buffers rely on it to be freed."
local ADVICE = {
  G1 = CONCURRENT,
  CMS = CONCURRENT,
  jvm = DISABLE,
  dotnet = "Remove the call. The stack of the event GC/Triggered shows where it is.",
  go = "Remove the call, or that of debug.FreeOSMemory(). GOMEMLIMIT bounds memory at a lower cost.",
  v8 = "Remove the call, and start node without --expose-gc.",
  "Remove the call.",
}
local RMI = " They come once an hour, as RMI's do: -Dsun.rmi.dgc.server.gcInterval and "
  .. "-Dsun.rmi.dgc.client.gcInterval set that time."

---@param m gcm.Metric
---@return gcm.RuleCheck
return function(m)
  return function(heap)
    local calls = heap:collections { trigger = "explicit" }
    if calls.count == 0 then
      return nil, not heap:has_triggers() and words.NO_TRIGGERS or nil
    end
    -- One call can bring a young collection and then a full one.
    local full = heap:collections { trigger = "explicit", full = true }
    local count = full.count > 0 and full.count or calls.count
    local interval = count > 1 and calls.first and (calls.last - calls.first) / (count - 1) or nil
    local is_frequent = count >= 5 and (heap.length or 0) / count < 60e9
    local is_costly = calls.longest >= 1e9 or count >= 3 and heap:share(calls.time) >= 0.01
    local advice = full.count == 0 and heap.runtime == "jvm" and DISABLE or heap:pick(ADVICE)
    local is_hourly = heap.runtime == "jvm" and interval and math.abs(interval - 3600e9) < 60e9
    return {
      severity = (is_frequent or is_costly) and "problem" or "note",
      start = calls.first,
      cost = heap.pause > 0 and calls.time or nil,
      evidence = ("The program's own calls of %s set off %s%s%s. %s"):format(
        heap:pick(CALLS),
        words.counted(count, full.count > 0 and "full collection" or "collection"),
        words.when(m, count == 1 and { first = calls.first, last = calls.first } or calls),
        count >= 5 and interval and ", one in " .. words.time(interval) or "",
        words.pauses(m, heap, count == 1 and { count = 1, time = calls.time } or calls)
      ),
      advice = advice .. (is_hourly and RMI or ""),
      explains = { "overhead" },
    }
  end
end

-- The program was stopped to collect the whole heap, for lack of room. That is a failure of a concurrent
-- collector, and routine for any other until it takes much of the time.
local words = require "gcm.diagnose.words"

local IS_CONCURRENT = { G1 = true, CMS = true, Shenandoah = true, ZGC = true }
-- A shorter trace may show nothing but the start of the program.
local SHORTEST = 5e9
local ADVICE = {
  G1 = "G1's marking did not free memory in time. Raise -Xmx, lower -XX:InitiatingHeapOccupancyPercent "
    .. "from 45, or raise -XX:ConcGCThreads.",
  CMS = "The concurrent cycle did not free memory in time. Raise -Xmx, or start it earlier with "
    .. "-XX:CMSInitiatingOccupancyFraction=60 -XX:+UseCMSInitiatingOccupancyOnly.",
  Shenandoah = "The concurrent cycle did not free memory in time. Raise -Xmx or -XX:ConcGCThreads.",
  jvm = "Raise -Xmx, so that the old generation fills less often, or -Xmn, so that less is promoted. "
    .. "-XX:+UseG1GC collects it beside the program.",
  dotnet = "Keep concurrent GC on (DOTNET_gcConcurrent=1), and keep fewer objects alive for a short while.",
  v8 = "Raise --max-old-space-size, or --max-semi-space-size so that less is promoted.",
  "Give the heap more room.",
}

---@param m gcm.Metric
---@param heap gcm.Heap
---@return gcm.RuleFinding?
local function unexplained(m, heap)
  local full = heap:collections { trigger = "unexplained" }
  if full.count == 0 or full.count < 0.1 * heap:collections({ full = true }).count then
    return nil
  end
  return {
    severity = full.count >= 5 and full.longest >= 1e9 and "problem" or "note",
    start = full.first,
    cost = full.time,
    evidence = ("%s ran%s, though the heap was mostly empty. %s"):format(
      words.counted(full.count, "full collection"),
      words.when(m, full),
      words.pauses(m, heap, full)
    ),
    advice = "The log gives no cause. The usual ones are System.gc(), which RMI calls once an hour, and a "
      .. "permanent generation that has to grow, which -XX:PermSize avoids.",
  }
end

---@param m gcm.Metric
---@return gcm.RuleCheck
return function(m)
  local most = m:param("full", 0.1, "the share of time from which routine full collections are a problem")
  return function(heap)
    local full = heap:collections { trigger = { "allocation", "large", "other", "unknown" }, full = true }
    local is_concurrent = heap.has_cycles or IS_CONCURRENT[heap.config.collector]
    local stretch = heap.crowding
    local is_thrashing = stretch
      and stretch.first
      and stretch.count >= 10
      and stretch.pause >= 0.25 * (stretch.last - stretch.first)
    local takes_long = (heap.length or 0) >= SHORTEST and heap:share(full.time) >= most
    local is_costly = full.count >= 3 and (takes_long or is_thrashing)
    if full.count == 0 or not (is_concurrent or is_costly) then
      return unexplained(m, heap)
    end
    return {
      severity = (full.count >= 3 or full.time >= 100e6) and "problem" or "note",
      start = full.first,
      cost = full.time,
      evidence = ("%s ran%s, for lack of room. %s"):format(
        words.counted(full.count, "full collection"),
        words.when(m, full),
        words.pauses(m, heap, full)
      ),
      advice = heap:pick(ADVICE),
      explains = { "long-pause", "overhead" },
    }
  end
end

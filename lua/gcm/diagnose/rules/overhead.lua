-- The collector takes a large share of the time, whatever the reason.
local words = require "gcm.diagnose.words"

local ADVICE = {
  G1 = "Raise -Xmx, or -XX:MaxGCPauseMillis so that the young generation may grow.",
  ZGC = "Raise -Xmx.",
  Shenandoah = "Raise -Xmx.",
  jvm = "Give the young generation more room with -Xmn, and -Xmx with it.",
  dotnet = "Try server GC (DOTNET_gcServer=1), or a larger DOTNET_GCgen0size.",
  go = "Raise GOGC, or GOMEMLIMIT if that is set.",
  v8 = "Raise --max-semi-space-size.",
  "Give the heap more room.",
}
-- A shorter trace may show nothing but the start of the program.
local SHORTEST = 5e9
local BUSY = 0.5

---@param m gcm.Metric
---@return gcm.RuleCheck
return function(m)
  local most =
    m:param("overhead", 0.1, "the share of pauses from which there is a note; twice that is a problem")
  return function(heap)
    if not heap.length or heap.length < SHORTEST then
      return nil, heap.length and "the trace is shorter than 5 s" or "the trace has no time stamps"
    elseif heap.pause == 0 then
      return nil, words.NO_PAUSES
    end
    local paused, busy = heap:share(heap.pause), math.min(heap:share(heap.busy), 1)
    if paused < most and busy < BUSY then
      return nil
    end
    local evidence = ("%s stopped the program for %s of %s, which is %s of the time."):format(
      words.counted(heap:collections().count, "collection"),
      words.time(heap.pause),
      words.time(heap.length),
      words.share(paused)
    )
    if busy >= BUSY and busy > 2 * paused then
      evidence = ("The collector was at work for %s of the time. %s"):format(words.share(busy), evidence)
    end
    return {
      severity = paused >= 2 * most and "problem" or "note",
      cost = heap.pause,
      evidence = evidence,
      advice = heap:pick(ADVICE) .. " Or allocate less: `gcm run alloc` shows the rate.",
    }
  end
end

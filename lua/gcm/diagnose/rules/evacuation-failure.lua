-- A young collection found no room for the objects that survived.
local words = require "gcm.diagnose.words"

local ADVICE = {
  G1 = "Raise -Xmx. If the heap has room at other times, start marking earlier with a lower "
    .. "-XX:InitiatingHeapOccupancyPercent than 45, or keep more free with -XX:G1ReservePercent=20.",
  CMS = "The old generation was full or fragmented. Raise -Xmx, or start its cycles earlier with "
    .. "-XX:CMSInitiatingOccupancyFraction=60 -XX:+UseCMSInitiatingOccupancyOnly.",
  "The old generation had no room for what was promoted. Raise -Xmx, or lower -Xmn.",
}

---@param m gcm.Metric
---@return gcm.RuleCheck
return function(m)
  return function(heap)
    local failed = heap:collections { evacuation_failed = true }
    if failed.count == 0 then
      if heap:pick { ZGC = "concurrent", Shenandoah = "concurrent", jvm = "copying" } ~= "copying" then
        return false
      elseif not m:has("gc.collection", "evacuation_failed") then
        return nil, "the recording has no events about failed evacuations"
      end
      return nil
    end
    local evidence = "%s%s found no room for the objects that survived. %s"
    -- The Serial and Parallel collectors take this way into some of their routine full collections.
    local is_routine = heap:pick { Serial = true, Parallel = true, false }
    local is_costly = failed.count >= 20 or failed.longest >= 100e6 or heap:share(failed.time) >= 0.01
    return {
      severity = is_costly and not is_routine and "problem" or "note",
      start = failed.first,
      cost = failed.time,
      evidence = evidence:format(
        words.counted(failed.count, "collection"),
        words.when(m, failed),
        words.pauses(m, heap, failed)
      ),
      advice = heap:pick(ADVICE),
      explains = { "full-gc", "long-pause" },
    }
  end
end

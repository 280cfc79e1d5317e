-- Allocations of large objects set off a good part of the collections.
local words = require "gcm.diagnose.words"

local ADVICE = {
  dotnet = "Objects from 85,000 bytes go to the large object heap, which only gen 2 collects. Reuse buffers "
    .. "through ArrayPool<T>, or raise DOTNET_GCLOHThreshold. `gcm run alloc` names their types.",
  v8 = "These are Buffers or other memory outside the heap. Reuse them, or stream the data in small pieces.",
  "Reuse large buffers, or handle the data in smaller pieces.",
}
local MIB = 1 << 20

---@param heap gcm.Heap
---@return string
local function advice_for_g1(heap)
  local region = heap.config.region_size
  local largest = (heap:version() or 0) >= 18 and 512 * MIB or 32 * MIB
  local half = region and (" (here %s)"):format(words.size(region // 2)) or ""
  local advice = "To G1, an object of half a region" .. half .. " or more is humongous. "
    .. "Split or reuse such arrays"
  if region and region >= largest then
    return advice .. "."
  end
  local example = region and (", such as %dm"):format(math.min(8 * region, largest) // MIB) or ""
  return advice .. ", or set -XX:G1HeapRegionSize to a power of two over twice their size" .. example .. "."
end

---@param m gcm.Metric
---@return gcm.RuleCheck
return function(m)
  local least = m:param("large", 0.2, "the share of collections that large objects must set off")
  return function(heap)
    if not heap:has_triggers() or heap.runtime == "go" then
      return nil, heap.runtime == "go" and "Go does not report large objects" or words.NO_TRIGGERS
    end
    local large = heap:collections { trigger = "large" }
    local unknown = heap:collections { trigger = { "unknown", "unexplained" } }
    local known = heap:collections().count - unknown.count
    local full = heap:collections { trigger = "large", full = true }
    if large.count < 5 or large.count < least * known and full.count < 3 then
      return nil
    end
    local evidence = "Allocations of large objects set off %s of %s%s. %s"
    local is_frequent = not heap.length or heap.length / large.count < 60e9
    return {
      severity = (is_frequent or large.longest >= 1e9) and "problem" or "note",
      start = large.first,
      cost = large.time,
      evidence = evidence:format(
        words.count(large.count),
        words.counted(known, "collection"),
        words.when(m, large),
        words.pauses(m, heap, large)
      ),
      advice = heap.runtime == "jvm" and advice_for_g1(heap) or heap:pick(ADVICE),
      explains = { "evacuation-failure", "full-gc", "overhead" },
    }
  end
end

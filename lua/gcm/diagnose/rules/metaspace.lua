-- The JVM's space for classes is full, keeps growing, or sets off full collections.
local words = require "gcm.diagnose.words"

local FIND_LOADERS = "If it keeps growing, class loaders are leaking: `%s` shows which."
local SYMPTOMS = { "leak", "out-of-memory", "long-pause", "overhead" }
local LONG = 1800e9

---@param trend gcm.Trend
---@return boolean
local function keeps_growing(trend)
  local is_long = trend.points >= 3 and trend.to - trend.from > LONG
  return is_long and trend.steady and trend.last > 1.2 * trend.first
end

---@param m gcm.Metric
---@return gcm.RuleCheck
return function(m)
  return function(heap)
    local peak, limit = heap.metaspace_peak, heap.config.metaspace_limit
    local full = heap:collections { trigger = "metaspace", full = true }
    local ran_out = heap.out_of_memory.metaspace
    if heap.runtime ~= "jvm" and not peak then
      return false
    elseif not (peak or ran_out or heap:has_triggers()) then
      return nil, "the trace has no sizes of the metaspace"
    end
    -- Only from JDK 8 on does a log give every collection's cause.
    local has_causes = heap:collections({ trigger = "unknown" }).count < heap:collections().count / 2
    local is_permanent = (heap:version() or has_causes and 8 or 7) < 8
    local flag = is_permanent and "PermSize" or "MetaspaceSize"
    local find_loaders = FIND_LOADERS:format(is_permanent and "jmap -permstat PID" or "jmap -clstats PID")
    local evidence = { is_permanent and "The permanent generation" or "The metaspace" }
    local finding = { cost = full.time, start = full.first, explains = SYMPTOMS }
    local trend = heap.metaspace:trend()
    if ran_out or heap.metaspace_stuck or peak and limit and peak >= 0.9 * limit then
      table.insert(evidence, peak and ("is full, with %s in use."):format(words.size(peak)) or "is full.")
      local present = limit and " from " .. words.size(limit) or ""
      finding.advice = ("Raise -XX:Max%s%s. %s"):format(flag, present, find_loaders)
    elseif trend and keeps_growing(trend) then
      table.insert(evidence, words.growth(m, trend))
      finding.advice = find_loaders
    elseif full.count > 0 then
      table.insert(evidence, peak and ("had to grow to %s."):format(words.size(peak)) or "had to grow.")
      local size = peak and ("=%dm"):format(math.ceil(1.5 * peak / (16 << 20)) * 16) or ""
      finding.advice = ("With -XX:%s%s it starts out large enough."):format(flag, size)
      finding.severity = heap:share(full.time) >= 0.01 and full.count >= 10 and "problem" or "note"
    else
      return nil
    end
    if full.count > 0 then
      local collections = words.counted(full.count, "full collection")
      table.insert(evidence, ("It set off %s%s."):format(collections, words.when(m, full)))
      table.insert(evidence, words.pauses(m, heap, full))
    end
    finding.evidence = table.concat(evidence, " ")
    return finding
  end
end

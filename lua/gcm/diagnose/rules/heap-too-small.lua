-- Collections of the old generation leave the heap nearly full, several times in a row.
local words = require "gcm.diagnose.words"

local SYMPTOMS =
  { "out-of-memory", "evacuation-failure", "allocation-stall", "full-gc", "long-pause", "overhead" }
local CAPACITIES = {
  limit = "the heap's limit of %s",
  size = "the heap's %s",
  old = "the old generation's %s",
  before = "the %s that it held before",
}
local ALSO = {
  go = " If no limit is set, raise GOGC.",
  dotnet = " In a container without that setting, the limit is 75 % of its memory.",
  "",
}
local FIND_BURST = "Look for what the program began to do then, such as one huge request. "
-- A heap of this many times the live size leaves a generational collector room for its young objects.
local HEADROOM = 3

---@param heap gcm.Heap
---@param stretch gcm.Crowding
---@return number? bytes that were live for ten minutes or more before, if that was far less
local function usual_size(heap, stretch)
  local trend = stretch.first and heap.live:trend(stretch.first - 1)
  local was_level = trend and not trend.steady and trend.to - trend.from > 600e9
  return trend and was_level and trend.last < 0.7 * stretch.live and trend.last or nil
end

---@param m gcm.Metric
---@param stretch gcm.Crowding
---@param busy? number
---@param usual? number
---@return string
local function evidence(m, stretch, busy, usual)
  local sentence =
    "%s of the old generation in a row%s left the heap nearly full: the last left %s, %s of %s."
  local sentences = {
    sentence:format(
      words.counted(stretch.count, "collection"),
      words.when(m, stretch),
      words.size(stretch.live),
      words.share(stretch.live / stretch.capacity),
      CAPACITIES[stretch.of]:format(words.size(stretch.capacity))
    ),
    busy and ("The collector was at work for %s of that time."):format(words.share(busy)),
  }
  if usual then
    table.insert(sentences, ("It filled suddenly: until then, about %s was live."):format(words.size(usual)))
  end
  return table.concat(sentences, " ")
end

---@param heap gcm.Heap
---@param stretch gcm.Crowding
---@return string
local function advice(heap, stretch)
  local limit, size = heap.config.heap_limit, heap.size or 0
  if stretch.of == "old" and limit and size < 0.7 * limit then
    return ("The heap does not grow to its limit of %s. Make it start larger with -Xms."):format(
      words.size(limit)
    )
  elseif stretch.of == "old" and stretch.capacity < 0.5 * size then
    return "The young generation takes most of the heap. Lower -Xmn, or raise -Xmx."
  end
  local flag = words.heap_flag(heap, math.max(HEADROOM * stretch.live, 1.5 * (limit or size)))
  local sentence = "Keep less alive, or give the heap more room: try %s, if the machine has the memory.%s"
  return sentence:format(flag, heap:pick(ALSO))
end

---@param m gcm.Metric
---@return gcm.RuleCheck
return function(m)
  local costly = m:param("busy", 0.05, "the share of time from which collecting a full heap is a problem")
  return function(heap)
    local stretch, ran_out = heap.crowding, heap.out_of_memory.heap
    if not heap.used then
      return nil, "the trace has no heap sizes"
    elseif not stretch or stretch.count < 3 and not ran_out then
      return nil
    elseif stretch.of == "before" and heap:collections({ trigger = "large" }).count >= stretch.count then
      return nil -- The collections were for memory outside the heap, so they freed little in it.
    end
    local span = stretch.first and stretch.last - stretch.first or 0
    local busy = span > 0 and math.min(stretch.busy / span, 1) or nil
    local is_slow = stretch.count >= 10 and stretch.own_pause / stretch.count >= 500e6
    local is_problem = ran_out or is_slow or heap.stalls.count > 0 or (busy or 1) >= costly
    local is_at_limit = stretch.of == "limit"
      or stretch.of == "old" and heap.size >= 0.7 * (heap.config.heap_limit or 0)
    if not (is_problem or is_at_limit) then
      return nil -- Some runtimes keep a heap tight on purpose while that is cheap.
    end
    local usual = usual_size(heap, stretch)
    return {
      severity = is_problem and "problem" or "note",
      start = stretch.first,
      cost = stretch.pause,
      evidence = evidence(m, stretch, busy, usual),
      advice = (usual and FIND_BURST or "") .. advice(heap, stretch),
      explains = SYMPTOMS,
    }
  end
end

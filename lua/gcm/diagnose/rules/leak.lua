-- What survives collections of the old generation keeps growing after the warm-up.
local words = require "gcm.diagnose.words"

local ADVICE = {
  jvm = "Run `jcmd PID GC.class_histogram` twice, some minutes apart, and see which classes grow; "
    .. "-XX:+HeapDumpOnOutOfMemoryError keeps the evidence.",
  dotnet = "Run `dotnet-gcdump collect -p PID` twice, some minutes apart, and see which types grow.",
  go = "Fetch /debug/pprof/heap twice, some minutes apart, and run `go tool pprof -diff_base FIRST SECOND`.",
  v8 = "Start node with --heapsnapshot-signal=SIGUSR2, and compare two snapshots in Chrome's DevTools.",
  "Compare two heap profiles, some minutes apart.",
}
local SYMPTOMS = { "heap-too-small", "out-of-memory", "evacuation-failure", "allocation-stall", "full-gc" }
local TOO_SELDOM = "the old generation was collected too seldom to tell live objects from garbage"
local SMALLEST_RISE = 6 << 20
local FILLING = 300e9
local START_UP = 600e9
local LONG = 6 * 3600e9

---@param heap gcm.Heap
---@param trend gcm.Trend
---@return string
local function time_left(heap, trend)
  local limit = heap.config.heap_limit
  local has_stopped_growing = heap.size_since and heap.size_since < (trend.from + trend.to) / 2
  local capacity = limit or has_stopped_growing and heap.size
  if heap.out_of_memory.heap or heap.crowding_now and heap.crowding_now.count > 1 then
    return "The heap is full by the end."
  elseif not capacity then
    return "The trace does not give the heap's limit, so the time that is left is not known."
  end
  local sentence = "At that rate it reaches the heap's %s of %s within %s of the end."
  local left = math.max((capacity - trend.last) / trend.slope - (heap.last - trend.to), 0)
  return sentence:format(limit and "limit" or "present size", words.size(capacity), words.time(left))
end

---A small growth in a short trace is usual while a program starts up, or still loads classes.
---@param heap gcm.Heap
---@param trend gcm.Trend
---@return boolean
local function may_be_starting(heap, trend)
  local watched, capacity = trend.to - heap.born, heap.config.heap_limit or heap.size or 0
  local classes = heap.metaspace:trend()
  local is_loading = classes and classes.last - classes.first > math.max(0.1 * classes.last, 1 << 20)
  local is_small = trend.last - trend.first < 0.05 * capacity
  return not heap.crowding_now and (watched < START_UP and is_loading or watched < LONG and is_small)
end

---A leak that has filled the heap can grow no further, so the time before that counts. A heap that is full
---soon after the start is merely too small.
---@param heap gcm.Heap
---@return gcm.Trend?
local function trend_of(heap)
  local stretch = heap.crowding
  local is_at_end = stretch and stretch.last and heap.last - stretch.last < (heap.last - heap.born) / 10
  local full_since = stretch and is_at_end and stretch.first
  if full_since and full_since - heap.born > math.min((heap.last - heap.born) / 2, FILLING) then
    local filling = heap.live:trend(full_since)
    if filling and filling.steady and filling.points >= 3 then
      return filling
    end
  end
  local trend = heap.live:trend()
  if trend and trend.to - heap.born < (heap.last - heap.born) / 3 then
    return nil
  end
  return trend
end

---@param m gcm.Metric
---@return gcm.RuleCheck
return function(m)
  local least = m:param("leak", 0.1, "the share by which the live heap must grow in the later half")
  return function(heap)
    if not heap.first then
      return nil, "the trace has no time stamps"
    end
    local trend = trend_of(heap)
    if not trend or trend.points < 3 then
      return nil, not heap.live:level_trend() and TOO_SELDOM or nil
    elseif not trend.steady or trend.last - trend.first < math.max(least * trend.last, SMALLEST_RISE) then
      return nil
    end
    local evidence = ("The live heap %s %s"):format(words.growth(m, trend), time_left(heap, trend))
    if may_be_starting(heap, trend) then
      local advice = "This may be the program warming up. A longer trace would tell."
      return { severity = "note", start = trend.from, evidence = evidence, advice = advice }
    end
    local advice = "Unless this is a cache that is still filling, a larger heap only delays the end. "
      .. heap:pick(ADVICE)
    return { start = trend.from, evidence = evidence, advice = advice, explains = SYMPTOMS }
  end
end

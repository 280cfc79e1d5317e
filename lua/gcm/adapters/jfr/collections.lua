-- gc.collection, from jdk.GarbageCollection and the events that share its gcId.
local gcm = require "gcm"

-- Heap summaries and CPU times may be written just after their collection has ended.
local LINGER = 1000000000

local YOUNG = { generation = 0, type = "blocking", compacting = true }
local FULL = { generation = 2, type = "blocking", compacting = true }
local MARKING = { generation = 2, type = "background", compacting = false }
local RELOCATING = { generation = 2, type = "background", compacting = true }

---@type table<string, {generation: integer, type: string, compacting: boolean}>
local COLLECTORS = {
  DefNew = YOUNG,
  ParNew = YOUNG,
  ParallelScavenge = YOUNG,
  G1New = YOUNG,
  SerialOld = FULL,
  PSMarkSweep = FULL,
  ParallelOld = FULL,
  G1Full = FULL,
  G1Old = MARKING,
  ConcurrentMarkSweep = MARKING,
  Shenandoah = RELOCATING,
  Z = RELOCATING,
  ["ZGC Major"] = RELOCATING,
  ["ZGC Minor"] = { generation = 0, type = "background", compacting = true },
}

---@type table<string, string>
local MOMENTS = { ["Before GC"] = "before", ["After GC"] = "after" }

---@param collection table
---@param space string
---@param moment string
---@param used integer?
---@param size integer?
local function set_space(collection, space, moment, used, size)
  collection.spaces = collection.spaces or { gen0 = {}, gen2 = {} }
  collection.spaces[space][moment] = used
  collection.spaces[space].size = size
end

---@param collection table
local function derive_old_space(collection)
  local young, old = collection.spaces.gen0, collection.spaces.gen2
  for _, moment in pairs(MOMENTS) do
    local heap = collection["heap_" .. moment]
    old[moment] = old[moment] or heap and young[moment] and math.max(heap - young[moment], 0)
  end
  -- Where the old space shrank, a mixed collection or freed humongous objects hide what arrived.
  if collection.generation == 0 and old.before and old.after and old.after >= old.before then
    collection.promoted = old.after - old.before
  end
end

---@param a gcm.Adapter
---@param collection_of fun(e: gcm.Event): table
local function read_heap_summaries(a, collection_of)
  a:on("jdk.GCHeapSummary", function(e)
    local moment = MOMENTS[e.when]
    if moment then
      collection_of(e)["heap_" .. moment] = e.heapUsed
    end
  end)
  a:on("jdk.G1HeapSummary", function(e)
    local moment, eden, survivors = MOMENTS[e.when], e.edenUsedSize, e.survivorUsedSize
    if moment and eden and survivors then
      local collection = collection_of(e)
      set_space(collection, "gen0", moment, eden + survivors, e.edenTotalSize + survivors)
      set_space(collection, "gen2", moment, gcm.field(e, "oldGenUsedSize"))
    end
  end)
  a:on("jdk.PSHeapSummary", function(e)
    local moment, eden, from, old = MOMENTS[e.when], e.edenSpace, e.fromSpace, e.oldObjectSpace
    if moment and eden and from and old then
      local collection = collection_of(e)
      set_space(collection, "gen0", moment, eden.used + from.used, eden.size + from.size)
      set_space(collection, "gen2", moment, old.used, old.size)
    end
  end)
end

-- Shenandoah has one name for all its collections; only their pauses tell them apart.
---@param collection table
---@param pause string
local function refine(collection, pause)
  if pause:find("(Young)", 1, true) then
    collection.generation = 0
  end
  if pause:find("^Pause Full") or pause:find("^Pause Degenerated") then
    collection.type = "blocking"
  end
end

---@param collection table
---@param e gcm.Event
local function describe(collection, e)
  local collector = COLLECTORS[e.name] or {}
  collection.start, collection.duration, collection.tid = e.startTime, e.duration, e.tid
  collection.name, collection.reason = e.name, e.cause
  collection.pause, collection.longest_pause = e.sumOfPauses, e.longestPause
  collection.generation = collection.generation or collector.generation
  collection.type = collection.type or collector.type
  collection.compacting = collector.compacting
end

---@param a gcm.Adapter
return function(a)
  local by_process = {} ---@type table<integer, table<integer, table>>
  local ended, end_times, first, last = {}, {}, 1, 0

  ---@param e gcm.Event
  ---@return table
  local function collection_of(e)
    local pid, number = e.pid, e.gcId or -1
    local open = by_process[pid or 0] or {}
    by_process[pid or 0] = open
    open[number] = open[number] or { number = number, pid = pid, domain = pid, runtime = "jvm" }
    return open[number]
  end

  ---@param time number
  local function emit_ended_before(time)
    while first <= last and end_times[first] < time do
      local collection = ended[first]
      ended[first], end_times[first], first = nil, nil, first + 1
      by_process[collection.pid or 0][collection.number] = nil
      if collection.spaces then
        derive_old_space(collection)
      end
      a:emit("gc.collection", collection)
    end
  end

  read_heap_summaries(a, collection_of)
  a:on("jdk.GCPhasePause", function(e)
    refine(collection_of(e), e.name or "")
  end)
  a:on("jdk.GCCPUTime", function(e)
    local collection = collection_of(e)
    collection.cpu_time = (collection.cpu_time or 0) + (e.userTime or 0) + (e.systemTime or 0)
  end)
  a:on("jdk.GarbageCollection", function(e)
    emit_ended_before(e.time - LINGER)
    last = last + 1
    ended[last], end_times[last] = collection_of(e), e.time
    describe(ended[last], e)
  end)
  a:flush(function()
    emit_ended_before(math.huge)
  end)
end

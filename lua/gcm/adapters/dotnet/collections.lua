-- Emits gc.collection once a collection's pauses, sizes and history are all known.
local SPACES = { "gen0", "gen1", "gen2", "loh", "poh" }

-- Any other reason that the runtime gives is "other".
local TRIGGERS = {
  AllocSmall = "allocation",
  OutOfSpaceSOH = "allocation",
  AllocLarge = "large",
  OutOfSpaceLOH = "large",
  Induced = "explicit",
  InducedNotForced = "explicit",
  InducedCompacting = "explicit",
  InducedAggressive = "explicit",
}

local collections = {}

---@param gc gcm.dotnet.Collection
---@return gcm.dotnet.History?
local function whole_history(gc)
  return gc.history and gc.history.heaps_left == 0 and gc.history or nil
end

---The heap's size includes the free space between objects, which a background collection leaves.
---@param history gcm.dotnet.History?
---@return integer?
local function bytes_in_objects(history)
  if not history then
    return nil
  end
  local bytes = 0
  for _, after in ipairs(history.after) do
    bytes = bytes + after
  end
  return bytes
end

---@param a gcm.Adapter
---@param process gcm.dotnet.Process
---@param gc gcm.dotnet.Collection
local function emit(a, process, gc)
  local history = whole_history(gc)
  local spaces = {}
  for index, size in ipairs(gc.stats.sizes) do
    spaces[SPACES[index]] = {
      size = size,
      before = history and history.before[index],
      after = history and history.after[index],
    }
  end
  a:emit("gc.collection", {
    start = gc.start,
    duration = gc.stop - gc.start,
    number = gc.number,
    generation = gc.generation,
    name = gc.name,
    reason = gc.reason,
    type = gc.type,
    compacting = gc.history and gc.history.compacting,
    pause = gc.pause,
    longest_pause = gc.longest_pause,
    suspension = gc.suspension,
    final_pause = gc.final_pause,
    heap_before = history and history.size_before,
    heap_after = gc.stats.total,
    live = bytes_in_objects(history),
    trigger = TRIGGERS[gc.reason] or "other",
    promoted = gc.stats.promoted,
    spaces = spaces,
    runtime = "dotnet",
    domain = process.pid,
    pid = process.pid,
  })
end

---@param a gcm.Adapter
---@param collector gcm.dotnet.Collector
function collections.follow(a, collector)
  ---@type table<gcm.dotnet.Collection, true>
  local reported = setmetatable({}, { __mode = "k" })
  local unfinished = 0

  ---Under server GC a background collection's history comes last, so it is waited for.
  ---@param process gcm.dotnet.Process
  ---@param gc gcm.dotnet.Collection?
  ---@param last_chance boolean?
  local function report(process, gc, last_chance)
    if not gc or reported[gc] or not gc.stats or not gc.pause then
      return
    end
    if last_chance or gc.type ~= "background" or whole_history(gc) then
      reported[gc] = true
      unfinished = unfinished - 1
      emit(a, process, gc)
    end
  end

  collector:on("start", function(process, gc)
    unfinished = unfinished + 1
    if gc.generation == 2 then
      report(process, process.background, true)
    end
  end)
  collector:on("heap", report)
  collector:on("pause", function(process, pause)
    for _, gc in ipairs(pause.collections) do
      report(process, gc)
    end
  end)
  a:flush(function()
    for _, process in pairs(collector.processes) do
      report(process, process.background, true)
    end
    if unfinished > 0 then
      a:warn(("collections that the trace holds only a part of are left out: %d"):format(unfinished))
    end
  end)
end

return collections

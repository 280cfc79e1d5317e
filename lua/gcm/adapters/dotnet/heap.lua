-- Gives each collection the events that describe the heap. They carry no collection number.
local GC = require("gcm.adapters.dotnet.trace").GC

local COMPACTING = 2

local heap = {}

---A background collection's history may arrive inside a foreground one's pause.
---@param process gcm.dotnet.Process
---@param generation integer
---@return gcm.dotnet.Collection?
local function awaiting_history(process, generation)
  local foreground, background = process.foreground, process.background
  local open = foreground and not foreground.history and not foreground.stop and foreground or nil
  if generation < 2 or open and open.generation == 2 then
    return open
  end
  return background and not background.history and background or open
end

---@param history gcm.dotnet.History
---@param generations table[]
local function add_heap(history, generations)
  for index, data in ipairs(generations) do
    local before = data.SizeBefore - data.FreeListSpaceBefore - data.FreeObjSpaceBefore
    local after = data.SizeAfter - data.FreeListSpaceAfter - data.FreeObjSpaceAfter
    history.size_before = history.size_before + data.SizeBefore
    history.before[index] = (history.before[index] or 0) + before
    history.after[index] = (history.after[index] or 0) + after
  end
  history.heaps_left = history.heaps_left - 1
end

---@param a gcm.Adapter
---@param collector gcm.dotnet.Collector
function heap.follow(a, collector)
  a:on(GC .. "HeapStats", function(e)
    local process, tid = collector:locate(e)
    local gc = process.stopped[tid]
    process.stopped[tid] = nil
    if gc and e.GenerationSize3 then
      local sizes = { e.GenerationSize0, e.GenerationSize1, e.GenerationSize2, e.GenerationSize3 }
      sizes[5] = e.GenerationSize4 -- the pinned heap, from .NET 5 on
      gc.stats = { sizes = sizes, total = e.TotalHeapSize, promoted = e.TotalPromoted }
      collector:notify("heap", process, gc)
    end
  end)

  a:on(GC .. "GlobalHeapHistory", function(e)
    local process, tid = collector:locate(e)
    local gc = e.GlobalMechanisms and awaiting_history(process, e.CondemnedGeneration)
    process.describing[tid] = gc
    if gc then
      gc.history = {
        heaps_left = e.NumHeaps,
        compacting = e.GlobalMechanisms & COMPACTING ~= 0,
        times = e.Times,
        size_before = 0,
        before = {},
        after = {},
      }
    end
  end)

  a:on(GC .. "PerHeapHistory", function(e)
    local process, tid = collector:locate(e)
    local gc, generations = process.describing[tid], e.GenData
    if gc and generations then
      add_heap(gc.history, generations)
      if gc.history.heaps_left == 0 then
        process.describing[tid] = nil
        collector:notify("heap", process, gc)
      end
    end
  end)

  a:on("EventPipe/Lost", function(e)
    local process, tid = collector:locate(e)
    process.stopped[tid], process.describing[tid] = nil, nil
  end)
end

return heap

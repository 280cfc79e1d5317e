-- Go's execution trace.
local follow_cycles = require "gcm.adapters.go-trace.cycles"
local gcm = require "gcm"

---Goroutines move between threads, so their ranges pair only while no thread's records are missing.
---@param a gcm.Adapter
---@return {whole: boolean}
local function watch_for_cut(a)
  local trace = { whole = true }
  a:on("IncompleteGeneration", function()
    trace.whole = false
  end)
  return trace
end

---@param a gcm.Adapter
local function follow_assists(a)
  local trace = watch_for_cut(a)
  local since = {}
  a:on("GCMarkAssistBegin", function(e)
    since[e.goroutine or 0] = e.time
  end)
  a:on("GCMarkAssistEnd", function(e)
    local goroutine = e.goroutine or 0
    local start = since[goroutine]
    since[goroutine] = nil
    if start and trace.whole then
      local duration = e.time - start
      a:emit(
        "gc.stall",
        { runtime = "go", name = "GC mark assist", kind = "assist", start = start, duration = duration }
      )
    end
  end)
end

---The heap grows by a span at a time, which is as finely as the trace shows allocation. It falls
---when a cycle ends, and threads may report out of turn, so only new heights count.
---@param a gcm.Adapter
local function follow_allocation(a)
  local trace = watch_for_cut(a)
  local height ---@type integer?
  local stopped = false
  a:on("STWBegin", function()
    stopped = true
  end)
  a:on("STWEnd", function()
    stopped = false
  end)
  a:on("HeapAlloc", function(e)
    local heap = e.heapalloc
    if not height or stopped and heap < height then
      height = heap
    elseif heap > height and trace.whole then
      a:emit("gc.alloc", { runtime = "go", bytes = heap - height })
      height = heap
    end
  end)
end

---The iterations are a goroutine's outermost regions, or all that have the chosen name.
---@param a gcm.Adapter
---@param chosen string
local function follow_regions(a, chosen)
  local trace = watch_for_cut(a)
  local open, counts = {}, {}
  local where = { name = chosen ~= "" and chosen or nil }
  a:on("UserRegionBegin", where, function(e)
    local goroutine = e.goroutine or 0
    local region = open[goroutine] or { start = e.time, name = e.name, depth = 0 }
    open[goroutine] = region
    region.depth = region.depth + 1
  end)
  a:on("UserRegionEnd", where, function(e)
    local goroutine = e.goroutine or 0
    local region = open[goroutine]
    if not (region and region.name and trace.whole) then
      return
    end
    region.depth = region.depth - 1
    if region.depth == 0 then
      local name, start = region.name, region.start
      local index = counts[name] or 0
      counts[name] = index + 1
      open[goroutine] = nil
      a:emit("iteration", { name = name, index = index, start = start, duration = e.time - start })
    end
  end)
end

local options = {
  emits = { "gc.pause", "gc.collection", "gc.phase", "gc.stall", "gc.alloc", "iteration" },
}

return gcm.adapter("go-trace", options, function(a)
  local region = a:param("iteration", "", "the name of the regions that are iterations")
  for _, type in ipairs { "gc.pause", "gc.collection", "gc.phase", "gc.stall", "gc.alloc" } do
    a:supplies(type)
  end
  if a:wants("gc.pause") or a:wants("gc.collection") or a:wants("gc.phase") then
    follow_cycles(a)
  end
  if a:wants("gc.stall") then
    follow_assists(a)
  end
  if a:wants("gc.alloc") then
    follow_allocation(a)
  end
  if a:wants("iteration") then
    follow_regions(a, region)
  end
end)

-- .NET's EventPipe events as uniform ones. docs/runtimes/dotnet.md says what counts as a pause.
local gcm = require "gcm"
local pauses = require "gcm.adapters.dotnet.pauses"
local trace = require "gcm.adapters.dotnet.trace"

local OF_COLLECTOR = { "gc.pause", "gc.collection", "gc.phase", "gc.thread" }
local RECORD = "record with DOTNET_EventPipeConfig=Microsoft-Windows-DotNETRuntime:0x1:4"

---@param a gcm.Adapter
local function follow_collector(a)
  local collector = trace.new()
  local detailed = a:wants("gc.collection") or a:wants("gc.phase")
  pauses.follow(a, collector)
  if a:wants("gc.thread") then
    require("gcm.adapters.dotnet.threads").follow(a, collector)
  end
  if detailed then
    require("gcm.adapters.dotnet.heap").follow(a, collector)
  end
  if a:wants("gc.phase") then
    require("gcm.adapters.dotnet.phases").follow(a, collector)
  end
  if a:wants("gc.collection") then
    require("gcm.adapters.dotnet.collections").follow(a, collector)
  end

  -- The file does not list what was turned on, but even a process that never collects reports its
  -- first segments and is suspended at exit.
  a:flush(function()
    local traced = a:has(trace.GC .. "SuspendEEStart") or a:has(trace.GC .. "CreateSegment")
    for _, type in ipairs(OF_COLLECTOR) do
      if traced then
        a:supplies(type)
      else
        trace.lacks(a, type, "the .NET trace has no GC events; " .. RECORD)
      end
    end
    trace.lacks(
      a,
      "gc.collection",
      "EventPipe has no CPU time; record with `gcm record -- COMMAND`",
      "cpu_time"
    )
  end)
end

---@param a gcm.Adapter
local function follow_counters(a)
  local FIELDS = { ["working-set"] = "working_set", ["gc-heap-size"] = "heap" }
  a:on("System.Runtime/EventCounters", function(e)
    local counter = gcm.field(e, "Payload")
    local field = type(counter) == "table" and FIELDS[counter.Name]
    local bytes = field and type(counter.Mean) == "number" and math.tointeger((counter.Mean * 1e6 + 0.5) // 1)
    if bytes then
      a:emit("memory.usage", { [field] = bytes })
    end
  end)
  a:flush(function()
    trace.lacks(
      a,
      "memory.usage",
      "EventPipe has no virtual size; record with `gcm record -- COMMAND`",
      "virtual"
    )
    if not a:has("System.Runtime/EventCounters") then
      trace.lacks(
        a,
        "memory.usage",
        "the .NET trace has no counters; record with `gcm record -- COMMAND`, or add "
          .. "the provider System.Runtime:0:4:EventCounterIntervalSec=1"
      )
    end
  end)
end

return gcm.adapter("dotnet", {
  emits = { "gc.pause", "gc.collection", "gc.phase", "gc.thread", "gc.alloc", "gc.config", "memory.usage" },
}, function(a)
  for _, type in ipairs(OF_COLLECTOR) do
    if a:wants(type) then
      follow_collector(a)
      break
    end
  end
  if a:wants("gc.alloc") then
    require("gcm.adapters.dotnet.allocations").follow(a)
  end
  if a:wants("gc.config") then
    require("gcm.adapters.dotnet.config").follow(a)
  end
  if a:wants("memory.usage") then
    follow_counters(a)
  end
end)

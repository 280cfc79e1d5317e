-- JVM logs, unified or older. The stage in engine/stages/jvmlog/ makes the events that come with every
-- collection. This has the rare ones, and says why something is missing.
local gcm = require "gcm"

local ZGC_IS_SILENT = "ZGC prints its pauses only with -Xlog:gc* (or -Xlog:gc,gc+phases); add that flag"
local NO_GC_LINES = "the log has no lines of the collector; run the JVM with -Xlog:gc*, or up to JDK 8 with "
  .. "-XX:+PrintGCDetails"
local NO_SAFEPOINTS = "the log has no safepoints; run the JVM with -Xlog:gc*,safepoint, or up to JDK 8 with "
  .. "-XX:+PrintGCApplicationStoppedTime"

-- The field of gc.config for each of the log's names.
local SETTINGS = {
  ["Version"] = "version",
  ["Max Capacity"] = "heap_limit",
  ["MaxHeapSize"] = "heap_limit",
  ["MaxMetaspaceSize"] = "metaspace_limit",
  ["MaxPermSize"] = "metaspace_limit",
  ["Heap Region Size"] = "region_size",
  ["G1HeapRegionSize"] = "region_size",
}

local COLLECTOR_FLAGS = {
  UseG1GC = "G1",
  UseParallelGC = "Parallel",
  UseParallelOldGC = "Parallel",
  UseSerialGC = "Serial",
  UseConcMarkSweepGC = "CMS",
  UseShenandoahGC = "Shenandoah",
}

-- The first text that an error's message holds says which memory ran out.
local SPACES = {
  { "Metaspace", "metaspace" },
  { "Compressed class space", "metaspace" },
  { "PermGen", "metaspace" },
  { "Java heap space", "heap" },
  { "GC overhead limit", "heap" },
  { "GCTimeLimit", "heap" },
  { "Out Of Memory (", "heap" },
}

---@param flags string as JDK 8 lists them, with sizes in bytes
---@return table
local function config_of_flags(flags)
  local config = {}
  for name, bytes in flags:gmatch("%-XX:(%w+)=(%d+)") do
    if SETTINGS[name] then
      config[SETTINGS[name]] = math.tointeger(tonumber(bytes))
    end
  end
  for name in flags:gmatch("%-XX:%+(%w+)") do
    config.collector = COLLECTOR_FLAGS[name] or config.collector
  end
  return config
end

---@param a gcm.Adapter
local function read_settings(a)
  a:on("jvmlog.setting", function(e)
    local config = {}
    if e.name == "CommandLine flags" then
      config = config_of_flags(e.value or "")
    elseif SETTINGS[e.name] then
      config[SETTINGS[e.name]] = e.size or e.value
    end
    if next(config) then
      config.runtime, config.domain = "jvm", e.pid
      a:emit("gc.config", config)
    end
  end)
end

---@param message string
---@return string
local function space_in(message)
  for _, space in ipairs(SPACES) do
    if message:find(space[1], 1, true) then
      return space[2]
    end
  end
  return "other"
end

---@param a gcm.Adapter
---@param why string
local function explain_absence(a, why)
  for _, type in ipairs { "gc.pause", "gc.phase", "gc.collection" } do
    if not a:has(type) then
      a:lacks(type, why)
    end
  end
end

local EMITS =
  { "gc.pause", "gc.collection", "gc.phase", "gc.stall", "runtime.stop", "gc.config", "gc.out_of_memory" }

return gcm.adapter("jvmlog", { emits = EMITS, stage = "jvmlog" }, function(a)
  if a:wants("gc.config") then
    read_settings(a)
  end
  if a:wants("gc.out_of_memory") then
    a:on("jvmlog.error", function(e)
      a:emit("gc.out_of_memory", { space = space_in(e.name or ""), runtime = "jvm", domain = e.pid })
    end)
  end

  -- A log that is being watched needs the reason before its end.
  a:on("jvmlog.start", { name = "The Z Garbage Collector" }, function()
    explain_absence(a, ZGC_IS_SILENT)
  end)
  a:flush(function()
    -- Of the collectors that log their collections, only ZGC may leave their pauses out.
    explain_absence(a, a:has("gc.collection") and ZGC_IS_SILENT or NO_GC_LINES)
    if not a:has("runtime.stop") then
      a:lacks("runtime.stop", NO_SAFEPOINTS)
    end
  end)
end)

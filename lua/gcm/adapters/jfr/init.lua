-- Flight Recorder events as uniform ones. The stage in engine/stages/jfr/ makes those that come with
-- every collection.
local gcm = require "gcm"

local SETTINGS = "; the JDK's `default` and `profile` settings record it"

-- Each uniform type, the raw types that can tell about it, and what to say when all are off.
---@type table<string, {from: string[], why: string}>
local NEEDS = {
  ["gc.pause"] = {
    from = { "jdk.GCPhasePause", "jdk.GarbageCollection" },
    why = "the JFR file has no jdk.GCPhasePause" .. SETTINGS,
  },
  ["gc.collection"] = {
    from = { "jdk.GarbageCollection" },
    why = "the JFR file has no jdk.GarbageCollection" .. SETTINGS,
  },
  ["gc.phase"] = { from = { "jdk.GCPhasePause" }, why = "the JFR file has no jdk.GCPhasePause" .. SETTINGS },
  ["gc.stall"] = {
    from = { "jdk.ZAllocationStall" },
    why = "the JFR file has no jdk.ZAllocationStall, which only ZGC reports",
  },
  ["gc.alloc"] = {
    from = {
      "jdk.ObjectAllocationSample",
      "jdk.ObjectAllocationInNewTLAB",
      "jdk.ObjectAllocationOutsideTLAB",
    },
    why = "the JFR file has no allocation samples; record with settings=profile",
  },
}

local EMITS = {
  "gc.pause",
  "gc.collection",
  "gc.phase",
  "gc.stall",
  "gc.alloc",
  "gc.thread",
  "memory.usage",
  "gc.config",
  "gc.out_of_memory",
}

---@param a gcm.Adapter
local function tell_what_is_supplied(a)
  for type, need in pairs(NEEDS) do
    local supplied = false
    for _, raw in ipairs(need.from) do
      supplied = supplied or a:has(raw)
    end
    if supplied then
      a:supplies(type)
    else
      a:lacks(type, need.why)
    end
  end
  a:lacks("memory.usage", "JFR does not record virtual size; record with `gcm record -- COMMAND`", "virtual")
  a:lacks("memory.usage", "the JFR file has no jdk.ResidentSetSize (JDK 21 and later)", "working_set")
  a:lacks(
    "gc.collection",
    "the JFR file has no jdk.GCCPUTime; record with `gcm record -- COMMAND`",
    "cpu_time"
  )
end

return gcm.adapter("jfr", { emits = EMITS, stage = "jfr" }, function(a)
  if a:wants("gc.config") or a:wants("gc.out_of_memory") then
    require("gcm.adapters.jfr.config")(a)
  end
  if a:wants("gc.alloc") or a:wants("memory.usage") then
    require("gcm.adapters.jfr.memory")(a)
  end
  if a:wants("gc.stall") then
    a:on("jdk.ZAllocationStall", function(e)
      local stall =
        { start = e.startTime, duration = e.duration, name = "Allocation Stall", kind = "allocation" }
      stall.runtime, stall.domain = "jvm", e.pid
      a:emit("gc.stall", stall)
    end)
  end
  a:finish(function()
    tell_what_is_supplied(a)
  end)
end)

-- gc.thread, for the collector's threads that write events. JFR does not cut their names.

-- When each works for the collector. Those that drive a concurrent cycle sleep through its pauses.
---@type table<string, string>
local ROLES = {
  ["^VM Thread$"] = "pause",
  ["^GC Thread#"] = "pause",
  ["^G1 Main Marker$"] = "concurrent",
  ["^G1 Conc#"] = "concurrent",
  ["^CMS Main Thread$"] = "concurrent",
  ["^ZDriver"] = "concurrent",
  ["^Shenandoah Control Thread$"] = "concurrent",
  ["^[XZ]Worker"] = "both",
  ["^Shenandoah GC Threads#"] = "both",
}

local WRITTEN_BY_THEM = {
  "jdk.SafepointBegin",
  "jdk.GCPhasePause",
  "jdk.GCPhaseConcurrent",
  "jdk.GCPhaseParallel",
  "jdk.ZThreadPhase",
}

---@param a gcm.Adapter
return function(a)
  local seen = {} ---@type table<integer, boolean>

  ---@param e gcm.Event
  local function meet(e)
    local tid = e.tid
    if tid and not seen[tid] then
      seen[tid] = true
      for pattern, role in pairs(ROLES) do
        if (e.comm or ""):find(pattern) then
          a:emit("gc.thread", { role = role, runtime = "jvm", domain = e.pid })
        end
      end
    end
  end

  for _, type in ipairs(WRITTEN_BY_THEM) do
    a:on(type, meet)
  end
end

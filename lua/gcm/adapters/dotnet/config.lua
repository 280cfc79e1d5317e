-- Emits gc.config. A runtime gives its version as it starts, and its limit in the rundown at the end.
local trace = require "gcm.adapters.dotnet.trace"

local RUNDOWN = "Microsoft-Windows-DotNETRuntimeRundown/"

local config = {}

---@param a gcm.Adapter
function config.follow(a)
  for _, provider in ipairs { trace.RUNTIME, RUNDOWN } do
    a:on(provider .. "Runtime/Start", function(e)
      if e.BclMajorVersion and e.BclMajorVersion > 0 then
        local version = ("%s.%s.%s"):format(e.BclMajorVersion, e.BclMinorVersion, e.BclBuildNumber)
        a:emit("gc.config", { runtime = "dotnet", domain = e.pid, version = version })
      end
    end)
  end
  a:on(RUNDOWN .. "GC/SettingsRundown", function(e)
    if e.HardLimit and e.HardLimit > 0 then
      a:emit("gc.config", { runtime = "dotnet", domain = e.pid, heap_limit = e.HardLimit })
    end
  end)
end

return config

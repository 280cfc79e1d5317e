local gcm = require "gcm"

local DESCRIPTION = "The smallest share of any 1 ms ... 10 s that pauses left to the application"
local WINDOWS = { { "1ms", 1e6 }, { "10ms", 1e7 }, { "100ms", 1e8 }, { "1s", 1e9 }, { "10s", 1e10 } }

return gcm.metric("mmu", DESCRIPTION, function(m)
  for _, window in ipairs(WINDOWS) do
    local name, width = "mmu." .. window[1], window[2]
    local lowest =
      m:min(name, "ratio", { better = "higher", from = "gc.pause", help = "in the worst " .. window[1] })
    -- Pauses can overlap, and each process or isolate is stopped by its own.
    local options = { window = width, by = { "pid", "domain" }, hidden = true }
    local stopped = m:max(name .. ".stopped", "ns", options):observe("gc.pause", "duration")
    m:finish(function(scope)
      local most, unplaced = stopped:value()
      if unplaced then
        m:missing(name, "the pauses have no times; log with a time stamp")
      elseif scope.wall and scope.wall < width then
        m:missing(name, ("it needs a longer time than %s"):format(gcm.format(scope.wall, "ns")))
      else
        lowest:add(1 - (most or 0) / width)
      end
    end)
  end
end)

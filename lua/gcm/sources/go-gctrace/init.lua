-- The lines that a Go program prints with GODEBUG=gctrace=1, one for each cycle.
local gcm = require "gcm"

local options = {
  lines = { "gc " },
  stamps = { { "{}{at}gc {int} @{s}s ", "start", "number", "time" } },
  detect = function(line)
    return line:find("gc %d+ @%d+[.,]%d+s %d+%%")
  end,
}

return gcm.source("go-gctrace", options, function(s)
  require("gcm.sources.go-gctrace.records")(s)
end)

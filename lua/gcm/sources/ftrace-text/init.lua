-- The tracefs files `trace` and `trace_pipe` and the output of `trace-cmd report`, as the events of
-- the trace.dat that would hold them.
local gcm = require "gcm"

---@param line string
---@return any
local function has_event(line)
  local columns = require "gcm.util.memo"(require("gcm.sources.ftrace-text.columns").read)
  return require("gcm.sources.kernel_text.events").split(line, columns)
end

local options = {
  rank = "probes",
  detect = function(line)
    return line:find("^# tracer: [%w_]+%s*$") or line:find("%d:") and has_event(line)
  end,
}

return gcm.source("ftrace-text", options, function(s)
  require("gcm.sources.ftrace-text.records")(s)
end)

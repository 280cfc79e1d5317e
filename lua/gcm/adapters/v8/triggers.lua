-- V8's reasons for a collection as uniform triggers.
local memo = require "gcm.util.memo"

local PATTERNS = {
  { "^testing", "explicit" },
  { "^low memory notification", "explicit" },
  { "^heap profiler", "tool" },
  { "^sampling profiler", "tool" },
  { "^debugger", "tool" },
  { "^measure memory", "tool" },
  { "^external", "large" },
  { "^memory reducer", "periodic" },
  { "^idle", "periodic" },
  { "alloc", "allocation" },
  { "^task", "allocation" },
  { "^finalize", "allocation" },
  { "^last resort", "allocation" },
}

local triggers = memo(function(reason)
  for _, entry in ipairs(PATTERNS) do
    if reason:find(entry[1]) then
      return entry[2]
    end
  end
  return "other"
end)

---@param reason string?
---@return gcm.Trigger?
return function(reason)
  return reason and triggers[reason]
end

-- Starts this program again, to record or to write a report while `gcm watch` reads on.
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local tables = require "gcm.util.tables"

local children = {}

---@param words string[] its arguments
---@param streams gcm.Streams
---@param signals gcm.Signals those that this process has blocked
---@return gcm.Child?
---@return string? why not
function children.start(words, streams, signals)
  local command = tables.append({ "/proc/self/exe" }, words)
  local child, why = processes.fork(command, processes.environment(), streams, signals)
  if child then
    why = select(2, child:release())
  end
  if why then
    return nil, tostring(why)
  end
  return child
end

---Adds a flag once for each of its values.
---@param words string[]
---@param flag string
---@param values string[]
function children.add_flag(words, flag, values)
  for _, value in ipairs(values) do
    table.insert(words, flag .. "=" .. value)
  end
end

return children

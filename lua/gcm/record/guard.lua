-- A guard is a sleeping copy of this process. It tidies up when it is dismissed, and also when this
-- process is killed, so that a kill leaves no more behind than an ordinary end.
local files = require "gcm.native.files"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

---@class gcm.Guard
---@field private child gcm.Child
---@field private lifeline gcm.File
---@field private replies gcm.File
local Guard = {}
Guard.__index = Guard

local LONGEST_WAIT = 10 * 1000000000

---@param kept gcm.File[] the only files that stay open in the guard
---@param tidy_up fun(stay: fun()) runs in the guard; it calls `stay` before it waits for others
---@return gcm.Guard?
---@return string? why not
function Guard.start(kept, tidy_up)
  local waits <close>, lifeline = files.pipe()
  local replies, reply = files.pipe()
  if not waits or not replies then
    return nil, "cannot start a process: too many files are open"
  end
  ---@cast reply gcm.File
  local child, why = processes.fork_guard(waits, { reply, table.unpack(kept) }, function()
    tidy_up(function()
      reply:write("staying")
    end)
  end)
  reply:close()
  if not child then
    return nil, "cannot start a process: " .. why
  end
  local guard = { child = child, lifeline = lifeline, replies = replies }
  return (setmetatable(guard, Guard))
end

---Dismisses the guard, and waits until it is done or says that it stays.
function Guard:__close()
  self.lifeline:close()
  if files.wait({ self.replies }, LONGEST_WAIT)[1] and not self.replies:read() then
    self.child:poll(true)
  end
  self.replies:close()
end

return Guard

-- The recorded process and its descendants, found by looking at /proc now and then.
local proc = require "gcm.record.proc"

---@class gcm.Member
---@field pid integer
---@field status gcm.ProcessStatus the latest
---@field has_spoilt_trace? boolean another process has written to the same file
---@field is_attached? boolean gcm has tried to attach to its runtime

---@class gcm.Tree
---@field members table<integer, gcm.Member>
---@field private known table<integer, boolean> every process at the last look
local Tree = {}
Tree.__index = Tree

---@param root integer
---@return gcm.Tree
function Tree.new(root)
  return setmetatable({ members = { [root] = { pid = root, status = proc.status(root) } }, known = {} }, Tree)
end

---None of the processes that there are now can descend from a root that has yet to start.
function Tree:rule_out_present()
  for _, pid in ipairs(proc.pids()) do
    self.known[pid] = true
  end
end

---@param members table<integer, gcm.Member>
---@param newcomers table<integer, gcm.ProcessStatus>
local function adopt(members, newcomers)
  repeat
    local grew = false
    for pid, status in pairs(newcomers) do
      if members[status.parent] then
        members[pid] = { pid = pid, status = status }
        newcomers[pid] = nil
        grew = true
      end
    end
  until not grew
end

---Adds the processes that were started since the last look, and drops those that ended.
---@param outsiders table<integer, true> processes to leave out: gcm's own
function Tree:refresh(outsiders)
  for pid, member in pairs(self.members) do
    local status = proc.status(pid)
    member.status = status or member.status
    self.members[pid] = status and not status.ended and member or nil
  end
  local present, newcomers = {}, {}
  for _, pid in ipairs(proc.pids()) do
    present[pid] = true
    if not self.known[pid] and not self.members[pid] and not outsiders[pid] then
      newcomers[pid] = proc.status(pid)
    end
  end
  self.known = present
  adopt(self.members, newcomers)
end

return Tree

-- The runtimes' files in a recording: their names, and the links that tell whose they are.
local Spool = require "gcm.record.spool"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local samples = require "gcm.record.samples"

---A process that writes a trace. One that ended before it was seen has only its own idea of its pid.
---@alias gcm.TraceWriter gcm.Member|{pid: integer}

---@class gcm.Traces
---@field count integer of the files that hold something
---@field is_vouched_for? boolean
---@field is_lack_noted? boolean
---@field private session gcm.RecordSession
---@field private names table<string, true>
---@field private reasons table<string, true>
---@field private traced table<gcm.TraceWriter, true>
local Traces = {}
Traces.__index = Traces

---@param session gcm.RecordSession
---@return gcm.Traces
function Traces.new(session)
  local traced = setmetatable({}, { __mode = "k" })
  return setmetatable({ session = session, count = 0, names = {}, reasons = {}, traced = traced }, Traces)
end

---Processes in different pid namespaces can have the same pid there.
---@param spooled gcm.SpooledFile
---@param inner_pid integer as the file's name gives it
---@return gcm.Member[] those with that pid that had the file open at the last look
function Traces:holders_of(spooled, inner_pid)
  local holders = {}
  for pid, member in pairs(self.session.tree.members) do
    if member.status.inner_id == inner_pid and Spool.is_held_by(pid, spooled) then
      table.insert(holders, member)
    end
  end
  return holders
end

---@param spooled gcm.SpooledFile
---@param inner_pid integer as the file's name gives it
---@return gcm.TraceWriter
function Traces:writer_of(spooled, inner_pid)
  local holder = self:holders_of(spooled, inner_pid)[1]
  if not holder then
    self.session:look_around()
    holder = self:holders_of(spooled, inner_pid)[1]
  end
  local member = self.session.tree.members[inner_pid]
  return holder or member and not member.status.nested and member or { pid = inner_pid }
end

---Notes that a process has a trace, or will have.
---@param writer gcm.TraceWriter
function Traces:mark(writer)
  self.traced[writer] = true
end

---@param writer gcm.TraceWriter
---@return boolean
function Traces:has(writer)
  return self.traced[writer] == true
end

---Tells the recording that a runtime's trace is on, so that a lack of collections counts as none.
---@param runtime string
function Traces:vouch_for(runtime)
  if not self.is_vouched_for then
    samples.write(self.session, "traced", runtime)
  end
  self.is_vouched_for = true
end

---@return boolean
function Traces:has_any()
  return self.count > 0 or next(self.traced) ~= nil
end

---Tells the user and the recording why a process has no trace, unless that was said of another one.
---@param member gcm.Member
---@param title string of its runtime
---@param why string
function Traces:lack(member, title, why)
  if self.reasons[title .. why] then
    return
  end
  self.reasons[title .. why] = true
  local text = ("no GC trace of process %d (%s): %s"):format(member.pid, title, why):gsub("%c", " ")
  self.session:say(text)
  samples.write(self.session, "lacks", text)
  self.is_lack_noted = true
end

---How far a process's CLOCK_MONOTONIC is ahead of the machine's, as it is in a time namespace.
---@param writer gcm.TraceWriter
---@return integer
function Traces.clock_offset(writer)
  return writer.status and processes.clock_offset(writer.pid) or processes.clock_offset() or 0
end

---Begins a file of the recording.
---@param wanted string its name; a number is added if that is taken
---@param writer gcm.TraceWriter
---@return fun(data: string) append
---@return string name
function Traces:add(wanted, writer)
  local name, stem, suffix = wanted, wanted:match("^([^.]*)(.*)$")
  for number = 2, math.maxinteger do
    if not self.names[name] then
      break
    end
    name = ("%s-%d%s"):format(stem, number, suffix)
  end
  self.names[name] = true
  local directory, offset, is_new = self.session.directory, Traces.clock_offset(writer), true
  return function(data)
    if is_new and data ~= "" then
      is_new = false
      self:mark(writer)
      self.count = self.count + 1
      if writer.pid > 0 then
        directory:link(("process %s %d"):format(name, writer.pid))
      end
      if offset ~= 0 then
        directory:link(("clock %s %d"):format(name, offset))
      end
    end
    if not is_new then
      directory:append(name, data)
    end
  end,
    name
end

---Keeps `links` up to date with the ids that a process's threads have in its own pid namespace,
---which are those that its runtime reports.
---@param member gcm.Member|{linked?: table<integer, boolean>}
function Traces:link_threads(member)
  local linked = {}
  for _, tid in ipairs(proc.tids(member.pid)) do
    local status = not (member.linked and member.linked[tid]) and proc.status(tid)
    if status then
      local directory = self.session.directory
      -- The first line serves a trace that the user adds, which only has the inner pid.
      directory:link(("thread %d %d %d"):format(member.status.inner_id, status.inner_id, tid))
      directory:link(("member %d %d %d"):format(member.pid, status.inner_id, tid))
    end
    linked[tid] = true
  end
  member.linked = linked
end

return Traces

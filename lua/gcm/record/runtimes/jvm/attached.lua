-- Traces a JVM that is already running. It may be another user's or in a container, so it writes to
-- a directory in its own /tmp. A guard turns the traces off if this process is killed, and the next
-- attach does if the guard is killed too.
local Connection = require "gcm.record.runtimes.jvm.connection"
local Flight = require "gcm.record.runtimes.jvm.flight"
local Guard = require "gcm.record.guard"
local Loop = require "gcm.record.loop"
local Spool = require "gcm.record.spool"
local Tasks = require "gcm.record.tasks"
local commands = require "gcm.record.runtimes.jvm.commands"
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local scratch = require "gcm.record.scratch"

---@class gcm.AttachedJvm
---@field session gcm.RecordSession
---@field member gcm.Member
---@field jvm gcm.JvmConnection
---@field name string of its directory in /tmp, and of its JFR recording
---@field directory gcm.File
---@field spool gcm.Spool
---@field guard gcm.Guard
---@field flight? gcm.JfrRecording
---@field is_starting? boolean
---@field is_stopping? boolean
---@field is_started? boolean no command that turns a trace on is waiting for its answer
local Attached = {}
Attached.__index = Attached

local TIME_TO_ANSWER = 2 * 1000000000

---The directory is the JVM's user's, so no name in it is followed.
---@param jvm gcm.JvmConnection
---@param name string
---@param directory gcm.File
local function remove_directory(jvm, name, directory)
  for _, entry in ipairs(files.list(directory:path()) or {}) do
    files.remove(directory:path() .. "/" .. entry)
  end
  files.remove(jvm:in_tmp(name))
end

---@param jvm gcm.JvmConnection
local function clear_up_after_others(jvm)
  local abandoned = {}
  scratch.each_abandoned(jvm.tmp:path(), "%d+%-jvm", function(name)
    table.insert(abandoned, name)
  end)
  for _, name in ipairs(abandoned) do
    local pid = name:match("%d+")
    local directory <close> = files.open(jvm:in_tmp(name), "directory")
    local is_this = tonumber(pid) == jvm.status.inner_id
    local has_ended = not is_this
      and not files.stat(("/proc/%d/root/proc/%s"):format(jvm.pid, pid))
      and not files.lstat(jvm:in_tmp(".java_pid" .. pid))
    if directory and (has_ended or is_this and commands.turn_off(jvm, name)) then
      remove_directory(jvm, name, directory)
    end
  end
end

---Runs in the guard, which waits for as long as the JVM is stopped or busy.
---@param stay fun()
function Attached:tidy_up(stay)
  local jvm = self.jvm
  if not files.lstat(jvm:in_tmp(self.name)) then
    return
  end
  stay()
  jvm.loop = Loop.new()
  jvm.tasks = Tasks.new(jvm.loop)
  jvm.gives_up = function() end
  if files.lstat(jvm:trigger()) then
    jvm:await_socket()
  end
  local has_written = #(files.list(self.directory:path()) or {}) > 1
  local is_off = (jvm:is_listening() or has_written and not (jvm:examine() or jvm:open()))
    and commands.turn_off(jvm, self.name)
  if is_off or not has_written or not jvm:is_alive() then
    remove_directory(jvm, self.name, self.directory)
  end
end

---@return gcm.Spool
function Attached:new_spool()
  local append
  return Spool.new(self.directory, function(spooled)
    if spooled.name:find("^jvm%.log") then
      append = append or self.session.traces:add(("jvm-%d.log"):format(self.member.pid), self.member)
      return { take = append, bounded = true }
    elseif spooled.name == "jvm.jfr" then
      return commands.flight_reader(spooled, function()
        return self.flight
      end)
    end
    return { bounded = true }
  end)
end

---@return string? complaint
function Attached:start_flight_recorder()
  local session, jvm = self.session, self.jvm
  local version = tonumber((jvm:run("VM.version") or ""):match("JDK (%d+)"))
  local settings <close> = files.open(self.directory:path() .. "/gcm.jfc", "create")
  if not version or not settings or not settings:write(Flight.settings(session.wants, version)) then
    return version and "cannot write to its /tmp" or "it does not answer"
  end
  settings:give(jvm.status.uid)
  self.flight = Flight.new(session, self.member, processes.now("unix") - 1000000)
  session.has_slow_start = true
  local line = "JFR.start name=%s settings=/tmp/%s/gcm.jfc filename=/tmp/%s/jvm.jfr maxsize=%s"
  local output, why = jvm:run(line:format(self.name, self.name, self.name, Flight.SIZE_LIMIT))
  if not output or not output:find("Started") then
    return "Flight Recorder does not start: " .. why
  end
  self.flight:follow()
  return nil
end

---@return string? complaint
function Attached:start_log()
  local path = ("/tmp/%s/jvm.log"):format(self.name)
  local line = "VM.log output=%s output_options=%s what=%s decorators=%s"
  local output, why = self.jvm:run(line:format(path, commands.ROTATION, commands.TAGS, commands.DECORATORS))
  if output ~= "" then
    return why
  elseif select(3, files.lstat(self.directory:path() .. "/jvm.log")) == 0 then
    -- An empty log would not be known for what it is; the brief safepoint of this command is logged.
    self.jvm:run("VM.classloaders")
  end
  self.session.traces:vouch_for("jvm")
  return nil
end

---Flight Recorder starts first and stops last: where both report pauses, its figures are used.
---@return string? complaint
function Attached:start()
  local jvm = self.jvm
  local has_log = proc.has_loaded(jvm.pid, "libjimage.so") -- It is JDK 9 or later.
  if not has_log and self.session.wants.is_followed then
    return "JDK 8 has only JFR to turn on, which comes too late to watch; watch its -Xloggc file"
  end
  local why = jvm:open()
  if why then
    return why
  end
  clear_up_after_others(jvm)
  if Flight.is_needed(self.session.wants) or not has_log then
    why = self:start_flight_recorder()
  end
  if why and has_log and not jvm.gives_up() then
    self.session:say(("process %d is recorded without JFR's events: %s"):format(jvm.pid, why))
  end
  if has_log then
    why = self:start_log()
  end
  -- A watch saves its incidents long before it ends.
  if not why and self.session.wants.is_followed then
    commands.take_names(self.session, self.member, jvm)
  end
  self.is_started = not jvm.gives_up()
  return why
end

---Runs as a task. A watch can see many JVMs come and go, so all is let go of as soon as one ends.
function Attached:stop()
  local session, jvm = self.session, self.jvm
  if self.is_stopping then
    return
  end
  self.is_stopping = true
  session.tasks:wait(function()
    return not self.is_starting
  end)
  local _ <close> = jvm
  local _ <close> = self.directory
  local _ <close> = self.guard
  jvm.gives_up = commands.patience(jvm)
  local is_off = self.is_started and commands.turn_off(jvm, self.name)
  if is_off and not session.wants.is_followed then
    commands.take_names(session, self.member, jvm)
  end
  self.spool:turn(true)
  if is_off or not jvm:is_alive() then
    remove_directory(jvm, self.name, self.directory)
  elseif self.is_started then
    session:say(("process %d does not answer; its trace is turned off as soon as it does"):format(jvm.pid))
  end
end

---Makes the JVM's directory, and starts the guard before anything is asked of the JVM.
---@param session gcm.RecordSession
---@param member gcm.Member
---@param jvm gcm.JvmConnection
---@return gcm.AttachedJvm?
---@return string? why not
function Attached.new(session, member, jvm)
  local path, directory = scratch.make(jvm.tmp:path(), jvm.status.inner_id .. "-jvm")
  if not path then
    return nil, ("cannot write to its /tmp: %s"):format(directory)
  end
  ---@cast directory gcm.File
  local _ <close> = files.open(directory:path() .. "/in-use", "create")
  directory:give(jvm.status.uid)
  local self = setmetatable({ session = session, member = member, jvm = jvm }, Attached)
  self.name = path:match("[^/]*$")
  self.directory = directory
  self.spool = self:new_spool()
  local guard, why = Guard.start({ jvm.tmp, directory }, function(stay)
    self:tidy_up(stay)
  end)
  if not guard then
    remove_directory(jvm, self.name, directory)
    return nil, why
  end
  self.guard = guard
  return self
end

---@return string? complaint
function Attached:record()
  local session, member = self.session, self.member
  local function stop()
    self:stop()
  end
  session:at_detach(stop)
  session.loop:after(Spool.INTERVAL, function()
    self.spool:turn()
    if session.tree.members[member.pid] == member then
      return Spool.INTERVAL
    end
    return session.tasks:spawn(stop)
  end)
  session.loop:after(TIME_TO_ANSWER, function()
    if self.is_starting and not self.flight then
      session:say(("process %d does not answer; its GC trace will begin when it does"):format(member.pid))
    end
  end)
  self.is_starting = true
  local why = self:start()
  self.is_starting = false
  self.spool:turn()
  return why
end

---Runs as a task.
---@param session gcm.RecordSession
---@param member gcm.Member
---@return string? complaint
return function(session, member)
  local jvm = Connection.new(member.pid, session.loop, session.tasks, function()
    return session.is_ending
  end)
  if not jvm then
    return "cannot open its /tmp"
  elseif proc.is_stopped(member.pid) then
    session:say(("process %d is stopped; its GC trace will begin when it is continued"):format(member.pid))
  end
  local why = jvm:examine() or session.is_ending and "the recording ended first" or nil
  if not why then
    local attached
    attached, why = Attached.new(session, member, jvm)
    if attached then
      return attached:record()
    end
  end
  jvm.tmp:close()
  return why
end

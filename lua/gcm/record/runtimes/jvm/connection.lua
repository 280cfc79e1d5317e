-- HotSpot's attach protocol. A JVM opens its socket when it gets SIGQUIT and finds a trigger file.
-- To any other JVM that signal means a thread dump or death, so each is examined first.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local sockets = require "gcm.native.sockets"

---@class gcm.JvmConnection
---@field pid integer
---@field status gcm.ProcessStatus
---@field tmp gcm.File the JVM's /tmp
---@field loop gcm.Loop
---@field tasks gcm.Tasks
---@field gives_up fun(): boolean? ends any wait
---@field package started? integer in clock ticks, which tells the process from a later one with its pid
local Connection = {}
Connection.__index = Connection

local SECOND = 1000000000
local TIME_TO_START = 10 * SECOND
-- A JVM takes the signal only after the pause that it is in, and that can last minutes.
local TIME_TO_LISTEN = 600 * SECOND
local SIGQUIT = 3

---@param pid integer
---@param loop gcm.Loop
---@param tasks gcm.Tasks
---@param gives_up fun(): boolean?
---@return gcm.JvmConnection?
function Connection.new(pid, loop, tasks, gives_up)
  local status, tmp = proc.status(pid), files.open(("/proc/%d/root/tmp"):format(pid))
  if not status or not tmp then
    return nil
  end
  local self = { pid = pid, status = status, tmp = tmp, loop = loop, tasks = tasks, gives_up = gives_up }
  self.started = proc.start_ticks(pid)
  return setmetatable(self, Connection)
end

function Connection:__close()
  self.tmp:close()
end

---@return boolean
function Connection:is_alive()
  return proc.is_alive(self.pid) and proc.start_ticks(self.pid) == self.started
end

---@param name string
---@return string path of that file in the JVM's /tmp
function Connection:in_tmp(name)
  return self.tmp:path() .. "/" .. name
end

---@return boolean
function Connection:is_listening()
  return files.lstat(self:in_tmp(".java_pid" .. self.status.inner_id)) == "other"
end

---@param done fun(): any
---@param limit? integer
---@return boolean done
function Connection:wait(done, limit)
  self.tasks:wait(function()
    return done() or self.gives_up() or not self:is_alive()
  end, limit)
  return done() and true or false
end

---@param pattern string
---@return boolean whether one of its threads has such a name
function Connection:has_thread(pattern)
  for _, name in pairs(proc.thread_names(self.pid)) do
    if name:find(pattern) then
      return true
    end
  end
  return false
end

---@param pid integer
---@return string text of its options: on the command line, in variables, and in files that those name
local function options_of(pid)
  local text = table.concat({
    proc.variable(pid, "JAVA_TOOL_OPTIONS") or "",
    proc.variable(pid, "JDK_JAVA_OPTIONS") or "",
    proc.read(pid, "cmdline") or "",
    proc.variable(pid, "_JAVA_OPTIONS") or "",
  }, "\0")
  local function expand(before, path)
    local whole = ("/proc/%d/%s/%s"):format(pid, path:find("^/") and "root" or "cwd", path)
    return before .. " " .. (files.stat(whole) == "file" and proc.head(whole) or "")
  end
  for _, before in ipairs({ "%f[^%s%z]@", "VMOptionsFile=", "XX:Flags=" }) do
    text = text:gsub("(" .. before .. ")['\"]?([^%s%z'\"]+)", expand)
  end
  return text
end

---The JVM's shared counters say so for certain. Without them, its options do.
---@param pid integer
---@return boolean
local function has_attaching_disabled(pid)
  local counters = (proc.read(pid, "maps") or ""):match(" (/[^ \n]*/hsperfdata_[^/\n]*/%d+)\n")
  local head = counters and proc.head(("/proc/%d/root%s"):format(pid, counters)) or ""
  local capable = head:match("sun%.rt%.jvmCapabilities%z+([01])")
  if capable then
    return capable == "0"
  end
  return options_of(pid):match(".*([+-])DisableAttachMechanism") == "+"
end

---@return boolean whether the thread that takes SIGQUIT is there
function Connection:takes_signals()
  local status = proc.status(self.pid)
  return status ~= nil and status.caught & 1 << SIGQUIT - 1 ~= 0 and self:has_thread("^Signal [D.]")
end

---Waits until the JVM has started and is not stopped, and then looks at it without touching it.
---@return string? why it must not be asked to listen
function Connection:examine()
  local pid = self.pid
  if proc.has_loaded(pid, "libj9vm") then
    return "it is OpenJ9, which gcm cannot attach to; start it with -Xverbosegclog"
  end
  local function is_running()
    return not proc.is_stopped(pid)
  end
  local function is_ready()
    return self:is_listening() or self:takes_signals() or self:has_thread("^Attach Listener")
  end
  if not self:wait(is_running) then
    return "it was stopped all the time"
  end
  self:wait(is_ready, TIME_TO_START - proc.age(pid))
  if self:is_listening() then
    return nil
  elseif has_attaching_disabled(pid) then
    return "it runs with -XX:+DisableAttachMechanism; start it with -Xlog:gc*,safepoint:file=gc.log"
  elseif not self:takes_signals() then
    return "it has no attach socket and does not take SIGQUIT (-Xrs), which would end it; "
      .. "keep /tmp/.java_pid* from being removed, or start it with -Xlog:gc*,safepoint:file=gc.log"
  elseif self:has_thread("^Attach Listener") and not proc.has_loaded(pid, "libjimage.so") then
    return "its attach socket was removed, and JDK 8 never opens another"
  end
  return nil
end

---@return string path
function Connection:trigger()
  return self:in_tmp(".attach_pid" .. self.status.inner_id)
end

---Waits for the socket that a trigger file asks for. The file stays while the signal may be pending,
---since without it the JVM would print its threads.
---@return boolean listening
function Connection:await_socket()
  local function is_listening()
    return self:is_listening()
  end
  while not self:wait(is_listening, TIME_TO_LISTEN) do
    if self.gives_up() then
      return false
    elseif not proc.is_stopped(self.pid) then
      break
    end
  end
  files.remove(self:trigger())
  return self:is_listening()
end

---Has a JVM that `examine` passed open its socket. It is signalled once at most.
---@return string? why it does not listen
function Connection:open()
  if self:is_listening() then
    return nil
  end
  local trigger <close> = files.open(self:trigger(), "create")
  if trigger then
    trigger:give(self.status.uid)
  elseif not files.lstat(self:trigger()) then
    return "cannot write to its /tmp"
  end
  -- A trigger that is not ours may be that of another tool, which has sent the signal already.
  local function is_listening()
    return self:is_listening()
  end
  if trigger or not self:wait(is_listening, SECOND) then
    processes.signal(self.pid, "QUIT")
  end
  return not self:await_socket() and "it does not open its attach socket" or nil
end

---Runs a diagnostic command, as `jcmd` does.
---@param line string
---@return string? output
---@return string? why not
function Connection:run(line)
  local path = self:in_tmp(".java_pid" .. self.status.inner_id)
  local socket <close>, listener = sockets.connect(path, self.status.uid, self.status.gid)
  if not socket or listener ~= self.pid then
    return nil, ("cannot use its attach socket: %s"):format(socket and "another process has it" or listener)
  end
  socket:write("1\0jcmd\0" .. line .. "\0\0\0")
  local parts, ended = {}, false
  self.loop:receive(socket, function(data)
    parts[#parts + 1] = data
    ended = not data
  end)
  self:wait(function()
    return ended
  end)
  self.loop:watch(socket, nil)
  local code, output = table.concat(parts):match("^(%-?%d+)\n(.*)$")
  if not ended or not code then
    return nil, "it does not answer"
  end
  return code == "0" and output or nil, "it says: " .. output:match("[^\n]*")
end

return Connection

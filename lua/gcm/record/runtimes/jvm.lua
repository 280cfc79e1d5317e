-- HotSpot. Its GC log is on CLOCK_MONOTONIC, costs nothing at start-up and survives a kill, so it is
-- the default. Flight Recorder is added for what only it reports.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local jvm = { title = "a JVM" }

local TAGS = "gc*,safepoint"
local DECORATORS = "timemillis,timenanos,uptimenanos,pid,tid,level,tags"
local COPY_INTERVAL = 50000000

-- None of these holds the environment, the command line or other processes.
local FLIGHT_EVENTS = [[
  GarbageCollection YoungGarbageCollection OldGarbageCollection G1GarbageCollection GCHeapSummary
  GCPhasePause GCPhasePauseLevel1 GCPhasePauseLevel2 GCPhaseConcurrent GCPhaseConcurrentLevel1 GCCPUTime
  GCConfiguration ZAllocationStall SafepointBegin SafepointStateSynchronization ExecuteVMOperation DataLoss]]

---@param wants gcm.Wants
---@param version integer?
---@return string
local function flight_settings(wants, version)
  local events = {}
  local function add(name, extra)
    local setting = '<setting name="%s">%s</setting>'
    table.insert(
      events,
      ('<event name="%s">%s%s%s%s</event>'):format(
        name,
        setting:format("enabled", "true"),
        setting:format("threshold", "0 ms"),
        setting:format("stackTrace", wants.stacks == true),
        setting:format(table.unpack(extra or { "period", "everyChunk" }))
      )
    )
  end
  for name in FLIGHT_EVENTS:gmatch("%S+") do
    add("jdk." .. name)
  end
  if wants.allocations and (version or 17) >= 16 then
    add("jdk.ObjectAllocationSample", { "throttle", "1000/s" })
  elseif wants.allocations then
    add("jdk.ObjectAllocationInNewTLAB")
    add("jdk.ObjectAllocationOutsideTLAB")
  end
  for _, name in ipairs(wants.flight_events) do
    add(name, { "period", name:find("Sample$") and "20 ms" or "1 s" })
  end
  return ('<?xml version="1.0"?>\n<configuration version="2.0">\n%s\n</configuration>\n'):format(
    table.concat(events, "\n")
  )
end

---@param wants gcm.Wants
---@return boolean
local function wants_flight_recorder(wants)
  return wants.allocations or #wants.flight_events > 0
end

---@param launcher string? the real path of bin/java
---@return integer? version the feature release: 8, 17 ...
local function version_of(launcher)
  local home = launcher and launcher:match("^(.*)/bin/java$")
  if home and (files.lstat(home .. "/lib/rt.jar") or files.lstat(home .. "/jre/lib/rt.jar")) then
    return 8 -- or older
  end
  local release = home and proc.read_file(home .. "/release") or ""
  return math.tointeger(tonumber(release:match('JAVA_VERSION="(%d+)')))
end

---@param session gcm.RecordSession
---@return integer? version of the JVM that the command will probably start
---@return boolean certain
local function expected_version(session)
  for _, word in ipairs(session:words()) do
    local version = ("/" .. word):find("/java$") and version_of(session:find_program(word))
    if version then
      return version, word == session.options.command[1]
    end
  end
  local home = session.environment.JAVA_HOME
  return version_of(session:find_program(home and home .. "/bin/java" or "java")), false
end

---Without jdk.JVMInformation, which holds the command line, only the name tells a file's process.
---@param directory gcm.RecordingDirectory
local function link_files(directory)
  for _, name in ipairs(directory:names()) do
    local pid = name:match("^hotspot%-pid%-(%d+)%-") or name:match("^jvm%-pid(%d+)%.log$")
    if pid then
      directory:link(("process %s %s"):format(name, pid))
    end
  end
end

---@param session gcm.RecordSession
function jvm.prepare(session)
  local path, wants = session.directory.path, session.wants
  local version, certain = expected_version(session)
  -- Only the launcher of JDK 9 and later reads this variable, so an older JVM is not upset by it.
  local options = { ("'-Xlog:%s:file=\"%s/jvm-%%p.log\":%s:filecount=0'"):format(TAGS, path, DECORATORS) }
  if wants.stacks then
    table.insert(options, "-XX:+PreserveFramePointer")
  end
  if wants_flight_recorder(wants) then
    local settings = session.directory:add_hook("gcm.jfc", flight_settings(wants, version))
    table.insert(
      options,
      ('\'-XX:StartFlightRecording=settings="%s",filename="%s",maxsize=0\''):format(settings, path)
    )
    if certain and version >= 17 then
      table.insert(options, "-Xlog:jfr+startup=off")
    end
  end
  session:prepend("JDK_JAVA_OPTIONS", table.concat(options, " "), " ")
  if version and version <= 8 then
    local old = "%s'-Xloggc:%s/jvm-%%p.log' -XX:+PrintGCDetails -XX:+PrintGCDateStamps"
    session:prepend(
      "JAVA_TOOL_OPTIONS",
      old:format(certain and "" or "-XX:+IgnoreUnrecognizedVMOptions ", path),
      " "
    )
  end
  session:at_close(function()
    link_files(session.directory)
  end)
end

---@param pid integer
---@return boolean
function jvm.runs(pid)
  return proc.has_loaded(pid, "libjvm.so")
end

---A JVM that is already running.
---@class gcm.AttachedJvm
---@field session gcm.RecordSession
---@field member gcm.Member
---@field program string jcmd
---@field name string of this recording, in the JVM
local Attached = {}
Attached.__index = Attached

---Each of the commands used here prints nothing, or a line that `expected` matches.
---@param expected string
---@param ... string
---@return string? complaint
function Attached:jcmd(expected, ...)
  local succeeded, output = self.session:run_tool({ self.program, tostring(self.member.pid), ... })
  local answer =
    output:gsub("Picked up [^\n]*\n", ""):gsub("^%d+:\n", ""):gsub("^Command executed successfully\n", "")
  return not (succeeded and answer:find(expected)) and "jcmd says: " .. answer:match("[^\n]*") or nil
end

---The JVM may be another user's or in a container, so it writes to a file in its own /tmp.
---@param suffix string
---@return gcm.File?
---@return string path as the JVM knows it, or why there is none
function Attached:shared_file(suffix)
  local path = ("/tmp/%s%s"):format(self.name, suffix)
  local tmp, why = files.open(("/proc/%d/root/tmp"):format(self.member.pid))
  local file
  if tmp then
    file, why = files.open(tmp:path() .. "/" .. self.name .. suffix, "create")
  end
  if not tmp or not file then
    return nil, ("cannot create %s: %s"):format(path, why)
  end
  file:give(self.member.status.uid)
  self.session:at_close(function()
    files.remove(tmp:path() .. "/" .. self.name .. suffix)
    file:close()
    tmp:close()
  end)
  return file, path
end

---@param ... string the command that undoes what was started
function Attached:at_stop(...)
  local command, pid = { ... }, self.member.pid
  self.session:at_stop(function()
    local complaint = jvm.runs(pid) and self:jcmd("", table.unpack(command))
    if complaint and jvm.runs(pid) then
      local advice = "the JVM is still tracing; stop that with `jcmd %d %s` (%s)"
      self.session:say(advice:format(pid, table.concat(command, " "), complaint))
    end
  end)
end

---@return string? complaint
function Attached:start_log()
  local file, path = self:shared_file(".log")
  if not file then
    return path
  end
  local output = "output=" .. path
  local complaint = self:jcmd(
    "^$",
    "VM.log",
    output,
    "output_options=filecount=0",
    "what=" .. TAGS,
    "decorators=" .. DECORATORS
  )
  if complaint then
    return complaint
  end
  local function copy()
    self.session.directory:copy(("jvm-%d.log"):format(self.member.pid), file)
    return COPY_INTERVAL
  end
  if select(3, files.lstat(("/proc/%d/root%s"):format(self.member.pid, path))) == 0 then
    -- An empty log would not be known for what it is; the brief safepoint of this command is logged.
    self:jcmd("", "VM.classloaders")
  end
  self.session.loop:after(copy(), copy)
  self.session:at_close(copy)
  self:at_stop("VM.log", output, "what=all=off")
  return nil
end

---@return string? complaint
function Attached:start_flight_recorder()
  local settings, settings_path = self:shared_file(".jfc")
  local file, path = self:shared_file(".jfr")
  if not settings or not file then
    return settings and path or settings_path
  end
  local pid = self.member.pid
  settings:write(flight_settings(self.session.wants, version_of(files.resolve(("/proc/%d/exe"):format(pid)))))
  local name = "name=" .. self.name
  local complaint = self:jcmd("Started", "JFR.start", name, "settings=" .. settings_path, "filename=" .. path)
  if complaint then
    return complaint
  end
  self:at_stop("JFR.stop", name)
  self.session:at_close(function()
    self.session.directory:copy(("jvm-%d.jfr"):format(pid), file)
    self.session.directory:link(("process jvm-%d.jfr %d"):format(pid, self.member.status.inner_id))
  end)
  return nil
end

---The JVM's own jcmd is run only if it is ours: another user's program is not to be trusted.
---@param session gcm.RecordSession
---@param member gcm.Member
---@return string?
local function find_jcmd(session, member)
  local launcher = member.status.uid == processes.self().uid
    and not member.status.nested
    and files.resolve(("/proc/%d/exe"):format(member.pid))
  return session:find_program("jcmd")
    or launcher and session:find_program((launcher:gsub("[^/]*$", "jcmd", 1)))
    or nil
end

---@param session gcm.RecordSession
---@param member gcm.Member
---@return string? complaint
function jvm.attach(session, member)
  local program = find_jcmd(session, member)
  if not program then
    return "attaching needs jcmd, which comes with a JDK; put it on PATH"
  end
  local name = ("gcm-%d-%d"):format(member.pid, processes.now())
  local attached =
    setmetatable({ session = session, member = member, program = program, name = name }, Attached)
  local complaint = attached:start_log()
  local has_no_log = complaint and complaint:find("Unknown diagnostic command") -- JDK 8
  if has_no_log or not complaint and wants_flight_recorder(session.wants) then
    return attached:start_flight_recorder()
  end
  return complaint
end

return jvm

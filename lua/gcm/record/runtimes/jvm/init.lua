-- HotSpot. Its GC log is on CLOCK_MONOTONIC, costs nothing at start-up and survives a kill, so it is
-- the default. Flight Recorder is added for what only it reports.
local Flight = require "gcm.record.runtimes.jvm.flight"
local commands = require "gcm.record.runtimes.jvm.commands"
local described = require "gcm.record.runtimes.described"
local files = require "gcm.native.files"
local new_opener = require "gcm.record.runtimes.jvm.launched"
local proc = require "gcm.record.proc"
local tables = require "gcm.util.tables"

---@type gcm.RuntimeDriver
local jvm = {} ---@diagnostic disable-line: missing-fields

local TIME_TO_START, TIME_TO_ROTATE = 60 * 1000000000, 20000000
local TIME_TO_WARM_UP = 30 * 1000000000

local ATTACHING_INSTEAD = "the command reads what `java` writes to standard error, so gcm attaches to JVMs "
  .. "once they have started; `--runtime jvm` traces them from their start, with a note in that output"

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

---@param launch gcm.Launch
---@return integer? version of the JVM that the command will probably start
---@return boolean certain
local function expected_version(launch)
  local command = launch.command
  for index, word in ipairs(command.words) do
    local version = ("/" .. word):find("/java$") and version_of(command:find_program(word))
    if version then
      return version, index == 1
    end
  end
  local home = launch.session.environment.JAVA_HOME
  return version_of(command:find_program(home and home .. "/bin/java" or "java")), false
end

---A JVM reports on standard error that it has found options in a variable.
---@param command gcm.CommandLine
---@return boolean whether a script would get that line, as from $(java -version 2>&1)
local function reads_output_of_java(command)
  for _, substitution in ipairs({ "%$%b()", "`[^`\n]*`" }) do
    for text in command.text:gmatch(substitution) do
      if text:lower():find("java.*2>&1") then
        return true
      end
    end
  end
  return false
end

---@param hooks gcm.Hooks
---@return string mark in the names of the command's logs and JFR recordings
local function mark_of(hooks)
  return hooks.path:match("gcm%-hooks%-%x+")
end

---@param pid integer
---@param hooks gcm.Hooks
---@return boolean whether it has a log there; a JVM with the same inner pid may have removed that
local function writes_to_spool(pid, hooks)
  return proc.find_descriptor(pid, function(path)
    return (files.read_link(path) or ""):find(hooks.spool .. "/jvm-", 1, true)
      and select(5, files.stat(path)) ~= 0
  end) ~= nil
end

---Runs as a task: waits until a JVM has acted on its options.
---@param session gcm.RecordSession
---@param pid integer
---@return boolean
local function has_started(session, pid)
  local has_thread = false
  session.tasks:wait(function()
    for _, name in pairs(proc.thread_names(pid)) do
      has_thread = has_thread or name == "VM Thread"
    end
    return has_thread or session.is_ending or not proc.is_alive(pid)
  end, TIME_TO_START)
  return has_thread
end

---Only the launcher of JDK 9 and later reads JDK_JAVA_OPTIONS, so an older JVM is not upset by it. The
---options are in a file, which is emptied when the recording ends.
---@param launch gcm.Launch
---@param version integer?
---@param certain boolean
local function turn_on(launch, version, certain)
  local spool, wants, hook_files = launch.hooks.spool, launch.session.wants, {}
  local log = "'-Xlog:%s:file=\"%s/jvm-%%p-%%t.log\":%s:%s'"
  local options = { log:format(commands.TAGS, spool, commands.DECORATORS, commands.ROTATION) }
  if wants.stacks then
    table.insert(options, "-XX:+PreserveFramePointer")
  end
  if wants.stacks and certain and version >= 17 then
    table.insert(options, "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit")
  end
  if Flight.is_needed(wants) then
    local recording =
      '\'-XX:StartFlightRecording=name=%s,settings="{hooks}/gcm.jfc",filename="%s",maxsize=%s\''
    hook_files["gcm.jfc"] = Flight.settings(wants, version)
    table.insert(options, recording:format(mark_of(launch.hooks), spool, Flight.SIZE_LIMIT))
    -- Else JDK 17 and later announce the recording on standard output.
    table.insert(options, "-Xlog:jfr*=error")
  end
  hook_files["jvm.options"] = table.concat(options, "\n") .. "\n"
  local variable = launch.hooks.path:find("%s") and '"@{hooks}/jvm.options"' or "@{hooks}/jvm.options"
  described.apply(
    launch,
    { title = "A JVM", files = hook_files, environment = { JDK_JAVA_OPTIONS = { add = variable } } },
    { ["jvm.options"] = "" }
  )
end

---JDK 8 has one GC log. If the program has a use for it, gcm attaches instead.
---@param launch gcm.Launch
---@param certain boolean
local function turn_on_jdk8(launch, certain)
  local environment = launch.session.environment
  local given =
    table.concat({ launch.command.text, environment.JAVA_TOOL_OPTIONS or "", environment.JAVA_OPTS }, " ")
  if not (given:find("%-Xloggc") or given:find("%-verbose:?gc") or given:find("%+PrintGC")) then
    local options = "%s'-Xloggc:%s/jvm-%%p-%%t.log' -XX:+PrintGCDetails -XX:+PrintGCDateStamps"
    local tolerance = certain and "" or "-XX:+IgnoreUnrecognizedVMOptions "
    launch.session:prepend("JAVA_TOOL_OPTIONS", options:format(tolerance, launch.hooks.spool), " ")
  end
end

---Runs as a task: talks to a JVM of the command, unless that would harm it.
---@param session gcm.RecordSession
---@param pid integer
---@param work fun(connection: gcm.JvmConnection)
---@param is_patient? boolean waits for as long as it is stopped or busy
local function talk_to(session, pid, work, is_patient)
  local Connection = require "gcm.record.runtimes.jvm.connection"
  local connection <close> = Connection.new(pid, session.loop, session.tasks, function() end)
  if not connection then
    return
  elseif not is_patient then
    connection.gives_up = commands.patience(connection)
  end
  if not (connection:examine() or connection.gives_up() or connection:open()) then
    work(connection)
  end
end

---Runs as a task.
---@param session gcm.RecordSession
---@param member gcm.Member
local function take_names(session, member)
  if
    not member.is_attached
    and proc.has_loaded(member.pid, "libjvm.so")
    and commands.needs_names(session, member)
  then
    talk_to(session, member.pid, function(connection)
      commands.take_names(session, member, connection)
    end)
  end
end

---Runs in the guard.
---@param launch gcm.Launch
---@param pid integer
local function turn_off_survivor(launch, pid)
  local session, hooks = launch.session, launch.hooks
  local function turn_off(connection)
    commands.turn_off(connection, mark_of(hooks))
  end
  -- JDK 8 cannot close its log; the guard keeps that from growing. A JVM that is starting may have
  -- read its options and not yet opened the log.
  if
    proc.has_loaded(pid, "libjvm.so")
    and has_started(session, pid)
    and proc.has_loaded(pid, "libjimage.so")
  then
    if writes_to_spool(pid, hooks) or Flight.is_needed(session.wants) then
      talk_to(session, pid, turn_off, true)
    end
  end
end

function jvm.prepare(launch)
  local session = launch.session
  local version, certain = expected_version(launch)
  if not session.wants.runtimes and reads_output_of_java(launch.command) then
    session:say(ATTACHING_INSTEAD)
  else
    turn_on(launch, version, certain)
    if version and version <= 8 then
      turn_on_jdk8(launch, certain)
    end
  end
  session:at_stop(function()
    if session.tree and not session.wants.is_followed then
      for _, member in pairs(tables.copy(session.tree.members)) do
        take_names(session, member)
      end
    end
  end)
  table.insert(launch.in_guard, function(users)
    for pid in pairs(users) do
      session.tasks:spawn(function()
        turn_off_survivor(launch, pid)
      end)
    end
  end)
  return new_opener(launch, function(member)
    -- A watch saves its incidents long before it ends.
    if session.wants.is_followed then
      session.loop:after(TIME_TO_WARM_UP, function()
        session.tasks:spawn(function()
          take_names(session, member)
        end)
      end)
    end
  end)
end

---A JVM that the command started has its log already, unless it has -Xlog:disable, another launcher
---than `java`, or another environment.
function jvm.needs_attaching(session, member, hooks)
  local pid = member.pid
  local function has_log()
    return session.traces:has(member) or writes_to_spool(pid, hooks) or not proc.is_alive(pid)
  end
  return has_started(session, pid) and not session.tasks:wait(has_log, TIME_TO_ROTATE)
end

function jvm.why_untraced()
  return "it ended before gcm could attach; `--runtime jvm` traces it from its start, "
    .. "unless it has -Xlog:disable or loses JDK_JAVA_OPTIONS on the way"
end

function jvm.attach(session, member)
  return require "gcm.record.runtimes.jvm.attached"(session, member)
end

return jvm

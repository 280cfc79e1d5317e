-- What gcm asks of a JVM, whether it started that or attached to it.
local files = require "gcm.native.files"
local perf_maps = require "gcm.record.runtimes.perf_maps"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local commands = {}

commands.TAGS = "gc*,safepoint"
commands.DECORATORS = "timemillis,timenanos,uptimenanos,pid,tid,level,tags"
commands.ROTATED_SIZE = 4 << 20
commands.ROTATION = ("filecount=8,filesize=%d"):format(commands.ROTATED_SIZE)

local PATIENCE = 10 * 1000000000
local LONGEST_NAME = 15 -- that the kernel keeps
local LONGEST_FULL_NAME = 200
local MOST_THREADS = 1000 -- to stop the JVM for
local OWN_THREADS = "Reference Signal C1 C2 Monitor Notification VM G1 Shenandoah Attach JFR JVMCI Common"

---@param jvm gcm.JvmConnection
---@return fun(): boolean gives_up for the end of a recording, which a JVM in trouble must not hold up
function commands.patience(jvm)
  local deadline = processes.now() + PATIENCE
  return function()
    return proc.is_stopped(jvm.pid) or processes.now() > deadline
  end
end

---Turns off the log and the JFR recording that have a mark in their names.
---@param jvm gcm.JvmConnection
---@param mark string
---@return boolean done
function commands.turn_off(jvm, mark)
  local outputs, why = jvm:run("VM.log list")
  if not outputs and not tostring(why):find("Unknown diagnostic command") then
    return false
  end
  for output in (outputs or ""):gmatch("\n *#%d+: ([^\n]-%.log) ") do
    if output:find(mark, 1, true) and not jvm:run(('VM.log output="%s" what=all=off'):format(output)) then
      return false
    end
  end
  -- Any JFR command would load Flight Recorder into a JVM that has not used it.
  local recordings = jvm:has_thread("^JFR Rec") and jvm:run("JFR.check") or ""
  if recordings:find("name=" .. mark, 1, true) or recordings:find('name="' .. mark, 1, true) then
    return jvm:run("JFR.stop name=" .. mark) ~= nil
  end
  return not jvm.gives_up()
end

---The file that Flight Recorder writes when it stops.
---@param spooled gcm.SpooledFile
---@param flight fun(): gcm.JfrRecording?
---@return gcm.SpoolReader
function commands.flight_reader(spooled, flight)
  local function finish()
    local taker = flight()
    if taker then
      taker:complete(spooled.file)
    end
  end
  return { bounded = true, finish = finish }
end

---@param pid integer
---@return table<integer, integer> tids of the program's threads whose names are cut, by their inner ids
local function threads_with_cut_names(pid)
  local cut, count = {}, 0
  for tid, name in pairs(proc.thread_names(pid)) do
    local first_word = name:match("^%w*")
    local is_own = first_word ~= "" and (" " .. OWN_THREADS .. " "):find(" " .. first_word .. " ", 1, true)
    local status = #name == LONGEST_NAME and not is_own and proc.status(tid)
    if status then
      cut[status.inner_id] = tid
    end
    count = count + 1
  end
  return count <= MOST_THREADS and cut or {}
end

---@param session gcm.RecordSession
---@param member gcm.Member
---@return boolean whether `take_names` has anything to ask
function commands.needs_names(session, member)
  return session.wants.stacks or next(threads_with_cut_names(member.pid)) ~= nil
end

---Asks for the full names of threads and, if stacks are recorded, for those of compiled methods.
---@param session gcm.RecordSession
---@param member gcm.Member
---@param jvm gcm.JvmConnection
function commands.take_names(session, member, jvm)
  local cut = threads_with_cut_names(member.pid)
  local dump = next(cut) and jvm:run("Thread.print") or ""
  for name, id in dump:gmatch('\n"([^\n]-)" [^\n]- nid=(%w+)') do
    local tid = cut[tonumber(id)]
    if tid then
      session.directory:link(("name %d %s"):format(tid, name:sub(1, LONGEST_FULL_NAME):gsub("%c", "?")))
    end
  end
  if session.wants.stacks then
    local was_there = files.lstat(perf_maps.path(member)) ~= nil
    if jvm:run("Compiler.perfmap") then
      perf_maps.take(session, member, was_there)
    end
  end
end

return commands

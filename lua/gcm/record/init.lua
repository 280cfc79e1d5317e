-- Records a command or a running process into a directory.
local Directory = require "gcm.record.directory"
local Session = require "gcm.record.session"
local Tree = require "gcm.record.tree"
local files = require "gcm.native.files"
local kernel = require "gcm.record.kernel"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local runtimes = require "gcm.record.runtimes"
local samples = require "gcm.record.samples"
local selection = require "gcm.record.selection"
local sort_wants = require("gcm.record.wants").new

local record = {}

---@class gcm.RecordOptions
---@field output string
---@field command? string[]
---@field pid? integer
---@field events? string[] to record as well, each as it follows -e
---@field stacks? boolean
---@field runtimes? string the only ones whose traces are turned on, as they follow --runtime
---@field duration? integer ns
---@field general? boolean no metric was named, so all that is cheap is recorded
---@field own? boolean keep to the recorded processes
---@field force? boolean replace an earlier recording
---@field divert? boolean send the command's output to standard error
---@field followed? string set if the parent process reads the recording as it grows
---@field own_runtimes? table<string, gcm.RuntimeDescription> those that scripts on GCM_PATH describe
---@field pprof? string the URL of a Go service's endpoint
---@field say fun(text: string)

---@class gcm.Recorded
---@field status integer the command's
---@field signal? integer that ended the command
---@field files? string[] nil if the command could not be run
---@field bytes? integer
---@field has_traces? boolean whether a runtime wrote one
---@field failure? string why the recording is incomplete

local ENOENT = 2
local SECOND = 1000000000
local TIME_TO_QUIT = 10 * SECOND
-- PIPE and XFSZ are caught so that a write fails instead of ending the recorder.
local CAUGHT = { "INT", "TERM", "HUP", "QUIT", "USR1", "USR2", "CHLD", "PIPE", "XFSZ" }
local ENDING = { INT = true, TERM = true, HUP = true, QUIT = true }

---@param session gcm.RecordSession
---@param file gcm.File
---@param handle fun(name: string, from_terminal: boolean)
local function on_signal(session, file, handle)
  session.loop:watch(file, function()
    for name, from_terminal in session.signals.next, session.signals do
      handle(name, from_terminal)
    end
  end)
end

---@param session gcm.RecordSession
local function begin(session)
  session.began = processes.now()
  samples.frame(session)
end

---@param session gcm.RecordSession
local function serve_follower(session)
  if session.options.followed then
    require("gcm.record.follower").serve(session, function()
      session.is_interrupted = true
    end)
  end
end

---A wrapper does not always pass a signal on, and runtimes finish their traces as they exit.
---@param session gcm.RecordSession
---@param has_ended fun(): any
local function end_command(session, has_ended)
  session:look_around()
  session:stop()
  local function have_all_ended()
    return has_ended() and not next(session.tree.members)
  end
  for _, name in ipairs({ "TERM", "KILL" }) do
    for pid in pairs(session.tree.members) do
      processes.signal(pid, name)
    end
    if session.loop:run_until(have_all_ended, TIME_TO_QUIT) then
      break
    end
  end
end

---@param session gcm.RecordSession
---@param child gcm.Child
---@return gcm.Recorded
local function wait_for(session, child)
  local status, signal
  local function has_ended()
    if not status then
      status, signal = child:poll()
    end
    return status
  end
  local is_in_time = session.loop:run_until(function()
    return has_ended() or session.is_interrupted
  end, session.options.duration)
  if status then
    return { status = status, signal = signal > 0 and signal or nil }
  elseif not is_in_time then
    end_command(session, has_ended)
  end
  return { status = 0 }
end

---@param session gcm.RecordSession
---@param request gcm.KernelRequest
---@param signal_file gcm.File
---@return gcm.Recorded
local function record_command(session, request, signal_file)
  local command = assert(session.options.command)
  session.streams.output = session.options.divert and files.stderr() or nil
  local refusal = runtimes.prepare(session)
  if refusal then
    return { status = 126, failure = refusal }
  end
  local child <close>, pid = assert(session:fork_command())
  session.tree = Tree.new(pid --[[@as integer]])
  session.tree:rule_out_present()
  kernel.start(session, request, function()
    begin(session)
  end)
  on_signal(session, signal_file, function(name, from_terminal)
    -- The terminal's signals reach the whole foreground group by themselves.
    -- Under `gcm watch`, a user's signal asks the watch to save a recording.
    local is_passed = ENDING[name] or (name:find("^USR") and not session.options.followed)
    if is_passed and not (from_terminal and name ~= "HUP") then
      child:signal(name)
    end
  end)
  local started, why, code = child:release()
  if not started then
    return { status = code == ENOENT and 127 or 126, failure = ("cannot run %s: %s"):format(command[1], why) }
  end
  samples.start(session)
  serve_follower(session)
  return wait_for(session, child)
end

---The runtimes' traces begin first and end last, so that they cover all of the recorded time.
---@param session gcm.RecordSession
---@param request gcm.KernelRequest
---@param signal_file gcm.File
---@return gcm.Recorded
local function record_process(session, request, signal_file)
  on_signal(session, signal_file, function(name)
    session.is_interrupted = session.is_interrupted or ENDING[name]
  end)
  session.tree = Tree.new(session.options.pid)
  session:look_around()
  kernel.start(session, request, function()
    runtimes.attach(session)
    begin(session)
  end)
  samples.start(session)
  serve_follower(session)
  session.loop:run_until(function()
    return session.is_interrupted or session.directory.failure or not next(session.tree.members)
  end, session.options.duration)
  return { status = 0 }
end

---@param pid integer
---@return string? why it cannot be recorded
local function refuse_process(pid)
  local status = proc.status(pid)
  if not status or status.ended then
    return ("there is no process %d"):format(pid)
  elseif status.pid ~= pid then
    return ("%d is a thread; its process is %d"):format(pid, status.pid)
  elseif processes.self().uid ~= 0 and not proc.read(pid, "maps") then
    return ("process %d belongs to user %d; record it as that user or as root"):format(pid, status.uid)
  end
  return nil
end

---@param options gcm.RecordOptions
---@return gcm.Recorded?
---@return string? why nothing was recorded
function record.run(options)
  if (options.pid ~= nil) == (options.command ~= nil and options.command[1] ~= nil) then
    return nil, "name a command after `--`, or a process with -p"
  elseif options.pid then
    options.command = nil
  end
  local wants, unknown = sort_wants(options)
  if not wants then
    return nil, unknown
  end
  wants.is_followed = options.followed ~= nil
  local request, why = selection.request(wants)
  why = why or options.pid and refuse_process(options.pid)
  if not request or why then
    return nil, why
  end
  local signals <close>, signal_file = assert(processes.catch(table.unpack(CAUGHT)))
  local directory, refused = Directory.create(options.output, options.force)
  if not directory then
    return nil, refused
  end
  directory.is_followed = options.followed ~= nil
  -- All that the loop allocates dies young.
  local mode = collectgarbage("generational")
  local recorded, traces
  do
    local session <close> = Session.new(options, wants, directory, signals)
    traces = session.traces
    recorded = (options.command and record_command or record_process)(session, request, signal_file)
    -- What the last moments left in pipes; a process that lives on may never stop writing.
    for _ = 1, 100 do
      if not session.loop:turn(0) then
        break
      end
    end
  end
  collectgarbage(mode)
  local bytes = directory:close()
  if recorded.failure then
    Directory.remove(directory.path)
  else
    recorded.files = directory:names()
    recorded.bytes = bytes
    recorded.has_traces = traces.count > 0 or traces.is_vouched_for
    recorded.failure = directory.failure
  end
  return recorded
end

return record

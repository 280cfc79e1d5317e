-- What the parts of one recording share, and the order in which they end.
local Loop = require "gcm.record.loop"
local Tasks = require "gcm.record.tasks"
local Traces = require "gcm.record.traces"
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

---@class gcm.RecordSession
---@field options gcm.RecordOptions
---@field wants gcm.Wants
---@field directory gcm.RecordingDirectory
---@field traces gcm.Traces
---@field loop gcm.Loop
---@field tasks gcm.Tasks
---@field signals gcm.Signals
---@field environment table<string, string> the command's
---@field streams gcm.Streams the command's
---@field tree gcm.Tree
---@field observers fun(member: gcm.Member)[] see each process at each look
---@field began? integer when the recording did
---@field is_interrupted? boolean the recording is to end now
---@field is_ending? boolean
---@field has_slow_start? boolean a runtime has answered, and is starting a trace that takes a while
---@field guarded_files gcm.File[]
---@field private outsiders table<integer, true> gcm's own processes
---@field private stages table<"stop"|"close"|"detach"|"last", fun()[]>
local Session = {}
Session.__index = Session

---@param options gcm.RecordOptions
---@param wants gcm.Wants
---@param directory gcm.RecordingDirectory
---@param signals gcm.Signals
---@return gcm.RecordSession
function Session.new(options, wants, directory, signals)
  local environment = {}
  for _, entry in ipairs(processes.environment()) do
    local name, value = entry:match("^([^=]*)=(.*)$")
    if name and not environment[name] then
      environment[name] = value
    end
  end
  local loop, own = Loop.new(), processes.self().pid
  local self = setmetatable({
    options = options,
    wants = wants,
    directory = directory,
    signals = signals,
    environment = environment,
    loop = loop,
    tasks = Tasks.new(loop),
    streams = {},
    observers = {},
    guarded_files = {},
    outsiders = { [own] = true },
    stages = { stop = {}, close = {}, detach = {}, last = {} },
  }, Session)
  if options.followed then
    self.outsiders[assert(proc.status(own)).parent] = true
  end
  self.traces = Traces.new(self)
  return self
end

---@param text string
function Session:say(text)
  self.options.say(text)
end

---Runs as a task when the recording is about to end, while a command that gcm ends is still alive.
---@param work fun()
function Session:at_stop(work)
  table.insert(self.stages.stop, work)
end

---Runs when the recording ends: the last one added first. No timer of the loop runs after these.
---@param callback fun()
function Session:at_close(callback)
  table.insert(self.stages.close, callback)
end

---Runs as a task after that, so that the time it takes to turn a trace off is not recorded.
---@param work fun()
function Session:at_detach(work)
  table.insert(self.stages.detach, work)
end

---Runs once all tasks have ended: the last one added first.
---@param callback fun()
function Session:at_last(callback)
  table.insert(self.stages.last, callback)
end

---Keeps a file open in the guard, where the loop goes on serving it after the recording.
---@param file gcm.File
function Session:keep_for_guard(file)
  table.insert(self.guarded_files, file)
end

---Runs what `at_stop` was given, and waits for it.
function Session:stop()
  local left = #self.stages.stop
  self.is_ending = true
  while self.stages.stop[1] do
    self.tasks:spawn(function()
      table.remove(self.stages.stop)()
      left = left - 1
    end)
  end
  self.loop:run_until(function()
    return left == 0
  end)
end

function Session:__close()
  local stages = self.stages
  self:stop()
  while stages.close[1] do
    table.remove(stages.close)()
  end
  self.tasks:keep_only_these()
  repeat
    while stages.detach[1] do
      self.tasks:spawn(table.remove(stages.detach))
    end
    self.tasks:wait_for_all()
  until not stages.detach[1]
  while stages.last[1] do
    table.remove(stages.last)()
  end
end

function Session:look_around()
  self.tree:refresh(self.outsiders)
  for _, observe in ipairs(self.observers) do
    for _, member in pairs(self.tree.members) do
      observe(member)
    end
  end
end

---Adds to a variable of the command's, keeping what the user put there.
---@param name string
---@param addition string
---@param separator string
function Session:prepend(name, addition, separator)
  local value = self.environment[name] or ""
  self.environment[name] = value == "" and addition or addition .. separator .. value
end

---Forks the command, which waits to be released.
---@return gcm.Child?, integer|string its pid, or why there is none
function Session:fork_command()
  local entries = {}
  for name, value in pairs(self.environment) do
    table.insert(entries, name .. "=" .. value)
  end
  table.sort(entries)
  return processes.fork(assert(self.options.command), entries, self.streams, self.signals)
end

---Starts a shell that runs `script` once the returned file is closed, or this process has died.
---@param script string
---@param streams gcm.Streams
---@return gcm.File?
function Session:leave_behind(script, streams)
  local waits <close>, lifeline = files.pipe()
  streams.input = waits
  local command = { "/bin/sh", "-c", "trap '' INT QUIT TERM HUP; read -r _; " .. script }
  local shell = waits and processes.fork(command, processes.environment(), streams, self.signals)
  return shell and shell:release() and lifeline --[[@as gcm.File]]
end

return Session

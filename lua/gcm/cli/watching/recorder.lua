-- The second gcm, which records while `gcm watch` reads. It ends by itself if the watch dies.
local children = require "gcm.cli.watching.children"
local console = require "gcm.cli.console"
local files = require "gcm.native.files"
local follower = require "gcm.record.follower"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local recorder = require "gcm.cli.recorder"
local system = require "gcm.system"
local tables = require "gcm.util.tables"

---@class gcm.SecondRecorder
---@field status integer with which it has exited
---@field is_stopped? boolean it has been told to end
---@field private child gcm.Child
---@field private has_command boolean
---@field private path string
local Recorder = {}
Recorder.__index = Recorder

local SIGINT = 2
-- The recorder may get this far ahead of a watch that has fallen behind.
local HEADROOM = 64 << 20

---@param watch gcm.Watch
---@param path string
---@param pid integer?
---@return string[]
local function arguments(watch, path, pid)
  local args = watch.args
  local options = recorder.options(args, watch.engine)
  local followed = ("--followed=%d,%d"):format(processes.self().pid, watch.most_bytes + HEADROOM)
  local words = { "record", "--output=" .. path, followed }
  children.add_flag(words, "--event", options.events)
  children.add_flag(words, "--duration", { args.duration })
  children.add_flag(words, "--runtime", { args.runtime })
  for _, name in ipairs { "stacks", "own" } do
    if options[name] then
      table.insert(words, "--" .. name)
    end
  end
  if pid then
    return tables.append(words, { "--pid=" .. pid })
  end
  table.insert(words, "--")
  return tables.append(words, args.command)
end

---@param watch gcm.Watch
---@param path string where it records to
---@param pid integer? nil for the command
---@return gcm.SecondRecorder
function Recorder.start(watch, path, pid)
  -- A result for programs must be alone on standard output.
  local output <close> = watch.intervals.is_for_programs and files.stderr() or nil
  local child, why = children.start(arguments(watch, path, pid), { output = output }, watch.signals)
  console.check(child, "cannot start the recorder: " .. tostring(why), console.BAD_INPUT)
  return setmetatable({ child = child, path = path, has_command = not pid }, Recorder)
end

---@return boolean
function Recorder:is_ready()
  return files.stat(self.path .. "/" .. follower.READY) ~= nil
end

---@return boolean
function Recorder:has_ended()
  self.status = self.status or self.child:poll()
  return self.status ~= nil
end

---@return boolean
local function is_in_foreground()
  local group, terminal_group = (proc.read("self", "stat") or ""):match(".*%) . %d+ (%d+) %S+ %S+ (%S+)")
  return group == terminal_group
end

---The recorder passes the signal on to a command. Ctrl-C has reached both by itself.
function Recorder:stop()
  local is_interrupt = system.caught_signal() == SIGINT
  if not self.is_stopped and not (is_interrupt and is_in_foreground()) then
    self.child:signal(is_interrupt and "INT" or "TERM")
  end
  self.is_stopped = true
end

---The recorder must have turned off what it turned on before its directory is removed. A command is
---not made to pay for an error of the watch's: it runs on until it ends or is told to.
---@param problem any the error that ends the watch
function Recorder:__close(problem)
  local spares_command = self.has_command and not self.is_stopped and not self:has_ended()
  if spares_command then
    local message = type(problem) == "table" and problem.message
    console.complain((message and message .. "\n" or "") .. "the watch has ended, but its command runs on")
  end
  while not self:has_ended() do
    if not spares_command or system.caught_signal() then
      self:stop()
    end
    system.sleep(0.05)
  end
end

return Recorder

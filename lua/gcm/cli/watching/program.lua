-- Watches a process, a service or a command: a second gcm records it while this one reads.
local Directory = require "gcm.record.directory"
local Recorder = require "gcm.cli.watching.recorder"
local View = require "gcm.cli.watching.view"
local Window = require "gcm.record.window"
local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local flags = require "gcm.cli.flags"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local service = require "gcm.record.service"
local system = require "gcm.system"

local TICK_SECONDS, START_SECONDS, SEARCH_SECONDS = 0.25, 0.02, 0.5

---Follows one recording until its recorder has ended.
---@param watch gcm.Watch
---@param recorder gcm.SecondRecorder
---@param window gcm.Window
---@param view gcm.View
local function follow(watch, recorder, window, view)
  local intervals, is_between_intervals = watch.intervals, false
  intervals.due = system.seconds() + intervals.seconds
  while not recorder:has_ended() do
    if system.caught_signal() or (intervals.left == 1 and system.seconds() >= intervals.due) then
      recorder:stop()
    end
    local left = recorder.is_stopped and TICK_SECONDS or intervals.due - system.seconds()
    watch:sleep(math.min(TICK_SECONDS, left))
    window:update(processes.now())
    local growth = view:read(is_between_intervals and not (watch.flight and watch.flight:is_saving()))
    is_between_intervals = false
    if growth == "ended" then
      recorder:stop()
    elseif growth == "waiting" or window:is_stalled() then
      -- A row of zeros would say that nothing has happened.
      intervals.due = math.max(intervals.due, system.seconds() + START_SECONDS)
    elseif system.seconds() >= intervals.due and intervals.left > 1 then
      watch:close_interval(window, false)
      is_between_intervals = true
    end
    watch:tend(window, View.OVERLAP)
  end
end

---@param watch gcm.Watch
---@param recorder gcm.SecondRecorder
---@return boolean is_ready false if it has ended without recording
local function wait_for_start(watch, recorder)
  while not recorder:is_ready() and not recorder:has_ended() do
    if system.caught_signal() then
      recorder:stop()
    end
    watch:sleep(START_SECONDS)
  end
  return recorder:is_ready()
end

---Records and follows a process, or the command.
---@param watch gcm.Watch
---@param path string for the recording
---@param pid integer?
---@return integer status the recorder's, or 0 if the watch has ended it
---@return boolean has_begun whether anything was recorded
local function record(watch, path, pid)
  local began = processes.now()
  local recorder <close> = Recorder.start(watch, path, pid)
  if not wait_for_start(watch, recorder) then
    return recorder.status, false
  end
  local window <close> = Window.new(path, began, watch.warn)
  local view <close> = View.new(watch.engine, window, watch.warn)
  if watch.flight then
    watch.flight:start(began)
  end
  follow(watch, recorder, window, view)
  -- The last result takes in what still lags behind.
  window:update(processes.now())
  view:read(false)
  local growth
  repeat
    growth = console.check(watch.engine:follow(nil))
  until growth ~= "growing"
  if growth == "ended" then
    local may_restart = (watch.args.name or watch.args.cgroup) and not service.oldest({ pid })
    watch:close_interval(window, recorder.is_stopped or not may_restart or watch.intervals.left == 1)
  end
  watch:tend(window, 0, true)
  return recorder.is_stopped and 0 or recorder.status, true
end

---Waits for a process of the service.
---@param watch gcm.Watch
---@return integer? pid nil after Ctrl-C
local function find_service(watch)
  local name, cgroup = watch.args.name, watch.args.cgroup
  local what = name and ("a process named `%s`"):format(name) or "a process in the cgroup " .. cgroup
  local is_told = false
  while not system.caught_signal() do
    local pid, unrelated = service.oldest(name and service.named(name) or service.in_cgroup(cgroup))
    if pid then
      local others = unrelated > 0 and (", the oldest of %d that are not related"):format(unrelated + 1) or ""
      console.complain(("watching process %d (%s)%s"):format(pid, (proc.status(pid) or {}).name, others))
      return pid
    elseif not is_told then
      console.complain(("waiting for %s; Ctrl-C stops"):format(what))
      is_told = true
    end
    watch:idle(SEARCH_SECONDS)
  end
  return nil
end

---Follows a service across its restarts.
---@param watch gcm.Watch
---@param folder string
---@return integer status the last recorder's
local function record_service(watch, folder)
  local number = 0
  while true do
    local pid = watch.intervals.left > 0 and find_service(watch)
    if not pid then
      return 0
    end
    number = number + 1
    local path = ("%s/%d"):format(folder, number)
    local status = record(watch, path, pid)
    Directory.remove(path)
    if service.oldest({ pid }) then
      -- The process is still there, so its recording was refused, or was meant to end.
      return status
    end
    console.complain(("process %d has ended"):format(pid))
  end
end

---@param watch gcm.Watch
---@param folder string
---@return integer? status unless that of the budgets counts
local function record_target(watch, folder)
  local args = watch.args
  local status, has_begun
  if args.name or args.cgroup then
    status = record_service(watch, folder)
  else
    status, has_begun = record(watch, folder .. "/1", args.process and tonumber(flags.pid(args.process)))
  end
  if status == 0 then
    return nil
  elseif args.command and has_begun then
    console.complain(("%s exited with status %d"):format(args.command[1], status))
    return console.COMMAND_FAILED
  elseif args.command and status > console.COMMAND_FAILED then
    return console.COMMAND_FAILED -- It could not be run, as the recorder has said.
  end
  return status == console.USAGE and console.USAGE or console.BAD_INPUT
end

---@param watch gcm.Watch
---@return integer? status unless that of the budgets counts
return function(watch)
  console.check(watch.engine:configure("continued"))
  local folder <close> = watch:scratch()
  local status = record_target(watch, folder.path)
  if not status and not watch.has_result then
    return engines.interrupted_status() or console.BAD_INPUT
  end
  return status
end

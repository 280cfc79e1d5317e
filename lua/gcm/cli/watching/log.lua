-- Watches a growing file or a pipe. The first result has what it holds already.
local Tail = require "gcm.record.window.tail"
local Window = require "gcm.record.window"
local console = require "gcm.cli.console"
local files = require "gcm.native.files"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local system = require "gcm.system"

local POLL_SECONDS = 0.05
-- Looking for a known line means reading the whole file again.
local SEARCH_SECONDS = 0.5

---@param watch gcm.Watch
---@param trace string
---@return gcm.Growth
local function wait_for_start(watch, trace)
  local is_told = false
  while true do
    local is_over = system.caught_signal()
    local growth = console.check(watch.engine:follow(trace))
    if growth ~= "waiting" then
      return growth
    elseif is_over then
      console.stop(console.BAD_INPUT, trace .. ": never held a log or trace that gcm knows")
    elseif not is_told then
      local what = files.stat(trace) and "hold a log or trace that gcm knows" or "appear"
      console.complain(("waiting for %s to %s; Ctrl-C stops"):format(trace, what))
      is_told = true
    end
    watch:idle(SEARCH_SECONDS)
  end
end

---Follows a trace until Ctrl-C, --count or its end.
---@param watch gcm.Watch
---@param trace string
---@param growth gcm.Growth
---@param tail? gcm.Tail
---@param window? gcm.Window over the tail's copy
local function follow(watch, trace, growth, tail, window)
  local intervals = watch.intervals
  intervals.due = system.seconds()
  while true do
    local is_due = growth == "ended" or system.seconds() >= intervals.due
    local is_last = is_due and (growth == "ended" or intervals.left == 1)
    if tail and window then
      tail:copy()
      window:update(processes.now())
    end
    if is_due then
      watch:close_interval(window, is_last)
    end
    if window then
      watch:tend(window, 0, is_last)
    end
    if is_last then
      return
    end
    watch:sleep(math.min(POLL_SECONDS, intervals.due - system.seconds()))
    growth = console.check(watch.engine:follow(not system.caught_signal() and trace or nil))
  end
end

---@param watch gcm.Watch
---@param trace string
return function(watch, trace)
  if not watch.flight then
    return follow(watch, trace, wait_for_start(watch, trace))
  end
  local refusal = "--save takes a plain text log, a process or a command; %s is none of these"
  console.check(trace ~= "-" and (files.stat(trace) or "file") == "file", refusal:format(trace))
  local growth, now = wait_for_start(watch, trace), processes.now()
  local folder <close> = watch:scratch()
  local tail <close> = console.check(Tail.new(trace, folder.path), refusal:format(trace))
  local window <close> = Window.new(folder.path, now, watch.warn)
  watch.flight:start(now)
  follow(watch, trace, growth, tail, window)
end

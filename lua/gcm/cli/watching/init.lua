-- What watching a log (log.lua) and watching a program (program.lua) share.
local Flight = require "gcm.cli.watching.flight"
local Intervals = require "gcm.cli.watching.intervals"
local Reports = require "gcm.cli.watching.reports"
local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local files = require "gcm.native.files"
local flags = require "gcm.cli.flags"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local scratch = require "gcm.record.scratch"
local text = require "gcm.util.text"

---@class gcm.Watch
---@field engine gcm.Engine
---@field args table
---@field intervals gcm.Intervals
---@field flight? gcm.FlightRecorder
---@field most_bytes integer of a window
---@field signals gcm.Signals
---@field warn fun(text: string) says a thing once
---@field has_result? boolean
---@field private reports? gcm.Reports
---@field private signal_file gcm.File
---@field private is_asked_to_save? boolean
local Watch = {}
Watch.__index = Watch

local KEEP_SIZE = 256 << 20
local SHARED_MEMORY = "/dev/shm"

---@param words string
local function print_lines(words)
  io.stdout:write(text.printable_lines(words), "\n")
  io.stdout:flush()
end

---Checks the flags before anything is waited for.
---@param engine gcm.Engine with its metrics loaded
---@param args table
---@param metrics string[] as they were named
---@return gcm.Watch
function Watch.new(engine, args, metrics)
  local intervals = Intervals.new(engine, args)
  local self = setmetatable({
    engine = engine,
    args = args,
    intervals = intervals,
    most_bytes = math.floor(flags.size("--keep-size", args.keep_size) or KEEP_SIZE),
    warn = function(warning)
      intervals:warn(warning)
    end,
  }, Watch)
  self.signals, self.signal_file = assert(processes.catch("USR1", "USR2", "CHLD"))
  if args.save then
    local tell = intervals.is_for_programs and console.complain or print_lines
    self.reports = Reports.new(args, metrics, engines.ask(engine, "metrics", {}), self.signals)
    self.flight = Flight.new(args, self.reports, tell, self.warn)
  end
  return self
end

---Makes the directory for a window. In memory, it is safe from a disk that is full or stalled, and
---does not wear one out.
---@return {path: string} directory which is removed with its scope
function Watch:scratch()
  local has_room = (files.free_space(SHARED_MEMORY) or 0) >= 4 * self.most_bytes
  local in_memory = (os.getenv("TMPDIR") or "") == "" and has_room and scratch.new(SHARED_MEMORY)
  return in_memory or console.check(scratch.new())
end

---A signal, or the end of a child, ends it early.
---@param seconds number
function Watch:sleep(seconds)
  files.wait({ self.signal_file }, math.max(0, math.floor(seconds * 1e9)))
  for name in self.signals.next, self.signals do
    if name ~= "CHLD" and self.flight then
      self.is_asked_to_save = true
    elseif name ~= "CHLD" then
      self.warn(("SIG%s saves a recording only with --save DIR"):format(name))
    end
  end
end

---Sleeps while there is nothing to follow, and so nothing to save.
---@param seconds number
function Watch:idle(seconds)
  self:sleep(seconds)
  if self.is_asked_to_save then
    console.complain("there is nothing to save while nothing is being watched")
  end
  self.is_asked_to_save = false
  if self.reports then
    self.reports:advance()
  end
end

---@param window gcm.Window? that holds what the interval was made of
---@param is_last boolean
function Watch:close_interval(window, is_last)
  self.intervals:close(is_last)
  self.has_result = true
  if self.flight and window then
    local is_shown = not self.args.output and not self.intervals.is_for_programs
    console.check(self.engine:walk(function(result)
      self.flight:judge(result, window, is_shown)
    end))
  end
end

---Saves what is to be saved of a window, and frees what is no longer needed.
---@param window gcm.Window
---@param least integer ns of the past to keep in any case
---@param is_last? boolean nothing more will be written there
function Watch:tend(window, least, is_last)
  local now, flight = window:newest().time, self.flight
  local needed = now - least
  if flight then
    if self.is_asked_to_save then
      self.is_asked_to_save = false
      flight:save_on_demand(window)
    end
    flight:advance(window, is_last)
    needed = math.min(needed, flight:reach(now))
  end
  window:trim(needed, self.most_bytes)
end

---Waits for the last reports.
function Watch:__close()
  local _ <close> = self.signals
  while self.reports and self.reports:advance() do
    self:sleep(1)
  end
end

return Watch

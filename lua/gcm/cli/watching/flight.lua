-- The flight recorder: when an interval breaks a budget, the window becomes an incident.
local Copy = require "gcm.record.window.copy"
local Directory = require "gcm.record.directory"
local Incidents = require "gcm.record.incidents"
local budget = require "gcm.result.budget"
local console = require "gcm.cli.console"
local findings = require "gcm.result.findings"
local flags = require "gcm.cli.flags"
local tables = require "gcm.util.tables"
local units = require "gcm.util.units"

---An incident lasts until the budgets have held for a while.
---@class gcm.OpenIncident
---@field copy? gcm.WindowCopy nil once it has been saved or given up, though it goes on
---@field room integer the most bytes that it may take
---@field ends integer when it is over, unless a budget is broken again
---@field is_breaking? boolean the last interval broke one
---@field is_told? boolean what it is about has been said

---@class gcm.FlightRecorder
---@field keep integer ns
---@field private incidents gcm.Incidents
---@field private reports gcm.Reports
---@field private tell fun(text: string)
---@field private warn fun(text: string)
---@field private open? gcm.OpenIncident
---@field private judged_at integer when the last interval was
---@field private broken_at integer when the last one that broke a budget was
local Flight = {}
Flight.__index = Flight

local SECOND = 1000000000
-- How long ago the events of an interval that has just been closed may have happened.
Flight.LAG = SECOND
local KEEP, SAVE_SIZE, SAVE_COUNT = 30 * SECOND, 1 << 30, 100
local LONGEST_CALM, AFTER_SIGNAL = 5 * SECOND, SECOND // 2

---@param parser table
function Flight.define(parser)
  parser:option("--save", "Save a recording here when a budget is broken, or on SIGUSR1."):argname("DIR")
  parser:option("--keep", "How far back a saved recording reaches (default: 30s)."):argname("TIME")
  parser:option("--keep-size", "The most of that past to hold (default: 256MiB)."):argname("SIZE")
  parser:option("--save-size", "The most that all saved recordings take (default: 1GiB)."):argname("SIZE")
  parser:option("--save-count", "The most recordings to keep (default: 100)."):argname("N")
end

---@param args table
---@param reports gcm.Reports
---@param tell fun(text: string) gets what was found and saved
---@param warn fun(text: string) may be told the same thing again and again
---@return gcm.FlightRecorder
function Flight.new(args, reports, tell, warn)
  local keep = math.floor(flags.time("--keep", args.keep) or KEEP)
  local most_bytes = flags.size("--save-size", args.save_size) or SAVE_SIZE
  local most_count = flags.whole_number("--save-count", args.save_count, 1) or SAVE_COUNT
  return setmetatable({
    keep = keep,
    incidents = console.check(Incidents.open(args.save, most_bytes, most_count)),
    reports = reports,
    tell = tell,
    warn = warn,
    judged_at = 0,
    broken_at = 0,
  }, Flight)
end

---How far back an incident would reach. It holds the whole interval, also one longer than --keep.
---@param now integer
---@return integer time
function Flight:reach(now)
  return math.min(now - self.keep, self.judged_at - SECOND) - Flight.LAG
end

---@return boolean
function Flight:is_saving()
  return self.open ~= nil and self.open.copy ~= nil
end

---@private
---@param why string
function Flight:give_up(why)
  local copy = assert(self.open).copy
  if copy then
    copy:close()
    Directory.remove(copy.path)
  end
  self.open.copy = nil
  console.complain(("this incident is not saved: cannot write to %s: %s"):format(self.incidents.path, why))
end

---@private
---@param window gcm.Window
---@param time integer how far back it should reach
---@param least integer how far back it must
function Flight:begin(window, time, least)
  local room = self.incidents:room()
  self.open = { room = room, ends = 0 }
  -- A quarter of the room is for what follows.
  local start = window:since(time, room * 3 // 4)
  if start.time > math.max(least, window:since(least).time) then
    local why = "it does not fit into %s, half of --save-size or of what is free on the disk"
    return self:give_up(why:format(units.format(room, "bytes")))
  elseif start.time > least and start.bytes > 0 then
    self.warn("an incident starts after its interval does, as no more fits into --keep-size")
  end
  self.incidents:prune(window:newest().bytes - start.bytes)
  local path, why = self.incidents:begin()
  if not path then
    return self:give_up(tostring(why))
  end
  self.open.copy = Copy.new(window, path, start)
end

---@private
function Flight:save()
  local copy = assert(self.open.copy)
  local why = copy:complete()
  copy:close()
  local path
  if not why then
    path, why = self.incidents:publish(copy.path)
  end
  if not path then
    return self:give_up(tostring(why))
  end
  self.open.copy = nil
  self.incidents:prune()
  local length = units.format(copy.reached.time - copy.start.time, "ns")
  local size = units.format(copy.reached.bytes - copy.start.bytes, "bytes")
  self.reports:add(path, function(problem)
    self.incidents:prune()
    local report = problem and ", without a report: " .. problem or " with its " .. Incidents.REPORT
    self.tell(("saved %s (%s, %s)%s"):format(path, length, size, report))
  end)
end

---Adds the window's latest part to the open incident, and saves that once it is over or full.
---@param window gcm.Window
---@param is_last? boolean nothing more will be recorded there
function Flight:advance(window, is_last)
  local open, newest = self.open, window:newest()
  if open and open.copy then
    local copy = open.copy --[[@as gcm.WindowCopy]]
    local is_full = copy.count > 0 and newest.bytes - copy.start.bytes > open.room
    local why = not is_full and copy:extend()
    if why then
      self:give_up(why)
    elseif is_full or is_last or (newest.time >= open.ends and not open.is_breaking) then
      self:save()
    end
  end
  if open and (is_last or (newest.time >= open.ends and not open.is_breaking)) then
    self.open = nil
  end
  self.reports:advance()
end

---@param window gcm.Window
function Flight:save_on_demand(window)
  local now = window:newest().time
  if not self:is_saving() then
    local before = self.open or {}
    self:begin(window, now - self.keep, now - Flight.LAG)
    self.open.ends = before.ends or 0
    self.open.is_breaking = before.is_breaking
  end
  self.open.ends = math.max(self.open.ends, now + AFTER_SIGNAL)
end

---What the last interval alone did wrong.
---@private
---@param result gcm.Result
---@return string[] messages
---@return number longest of the times that broke a budget
function Flight:violations(result)
  local interval, messages, longest = tables.copy(result), {}, 0
  interval.results = { result.results[2] }
  for _, overall in ipairs(result.budgets or {}) do
    local parsed = assert(budget.parse(overall.budget))
    parsed.over = nil
    local verdict = assert(budget.check(interval, parsed, true))
    if verdict.outcome == "fail" then
      table.insert(messages, verdict.message)
      longest = math.max(longest, verdict.unit == "ns" and verdict.value or 0)
    elseif verdict.outcome == "unknown" then
      self.warn(verdict.message)
    end
  end
  return messages, longest
end

---A finding says more than the worst rows, which follow a verdict's first line.
---@param violations string[]
---@param result gcm.Result
---@param is_shown boolean
---@return string
local function account_of(violations, result, is_shown)
  local interval, lines = result.results[2], {}
  local finding = findings.ranked(result, interval)[1]
  for index, message in ipairs(violations) do
    lines[index] = finding and message:match("[^\n]*") or message
  end
  if not is_shown then
    table.insert(lines, finding and finding.evidence or interval.notes[1])
  end
  return table.concat(lines, "\n")
end

---@param result gcm.Result with the interval that has just been closed
---@param window gcm.Window
---@param is_shown boolean whether that result's findings have been shown
function Flight:judge(result, window, is_shown)
  local now = window:newest().time
  local violations, longest = self:violations(result)
  if violations[1] then
    if not (self.open and self.open.is_told) then
      self.tell(account_of(violations, result, is_shown))
    end
    if not self.open then
      -- A long stall began before its interval, but what an earlier incident was about is not saved again.
      local time = math.min(self:reach(now), math.floor(self.judged_at - Flight.LAG - longest))
      time = math.max(time, math.min(self.broken_at, self.judged_at) - Flight.LAG)
      self:begin(window, time, self.judged_at - Flight.LAG)
    end
    self.open.is_told = true
    self.open.ends = now + math.min(self.keep // 2, LONGEST_CALM) - SECOND // 10
    self.broken_at = now
  end
  if self.open then
    self.open.is_breaking = violations[1] ~= nil
  end
  self.judged_at = now
end

---@param time integer when a recording began
function Flight:start(time)
  self.judged_at = time
end

return Flight

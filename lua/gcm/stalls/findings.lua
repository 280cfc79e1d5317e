-- The costliest kinds of stall in words. The totals are hidden instruments, so every scope has its own.
local Threads = require "gcm.stalls.threads"
local causes = require "gcm.causes"
local coverage = require "gcm.stalls.coverage"
local gcm = require "gcm"
local grouping = require "gcm.stalls.grouping"

---@class gcm.stalls.Findings
---@field package m gcm.Metric
---@field package rows gcm.Table
---@field package totals gcm.Instrument
---@field package examples gcm.Instrument
---@field package left_out gcm.Instrument
---@field package short_pauses gcm.Instrument
---@field package short_delays gcm.Instrument
---@field package longest table<string, integer> by kind
local Findings = {}
Findings.__index = Findings

local SHOWN = 3
-- Stops under the threshold get a note if they add up to this share of the recording.
local NOTABLE_SHARE = 0.1
local MAYBE_MEANT = "sleeping by choice"
-- The evidence does not show that anything went wrong in these kinds, so they are notes.
local IN_DOUBT = { [MAYBE_MEANT] = true, unknown = true }
local SPECIAL_TITLES = {
  [MAYBE_MEANT] = "requests that may be meant to wait",
  ["unknown behind a lock"] = "waiting for a lock",
}
local SPECIAL_ADVICE = {
  [MAYBE_MEANT] = "No thread was seen to hold them up. That is as it should be for a long poll; otherwise "
    .. "look for a timer, a lock inside the runtime, or a service that was not recorded.",
  ["io in gc"] = "Look for a swapped-out heap; `gcm run why` says what the collector waited for.",
  ["safepoint in reaching it"] = "Look for a long loop or a bulk copy in that thread, or for what kept it "
    .. "off its CPU.",
}

---@param m gcm.Metric
---@param over integer the least duration of a stall
---@return gcm.stalls.Findings
function Findings.new(m, over)
  local short_pauses = m:sum("stalls.short_pauses", "ns", { hidden = true })
  short_pauses:observe("gc.pause", "duration", { duration = { "<", over } })
  local short_delays = m:sum("stalls.short_delays", "ns", { hidden = true, by = "comm" })
  short_delays:observe("gc.stall", "duration", { duration = { "<", over }, kind = "allocation" })
  local columns = { "rule", "severity", "start:time", "cost:ns", "evidence", "advice" }
  return setmetatable({
    m = m,
    longest = {},
    rows = m:table(
      "stalls.findings",
      { findings = true, columns = columns, help = "the costliest kinds, in words" }
    ),
    left_out = m:max("stalls.left_out", "ns", { hidden = true, by = "comm" }),
    short_pauses = short_pauses,
    short_delays = short_delays,
    totals = m:sum("stalls.kinds", "ns", { hidden = true, by = "kind" }),
    examples = m:max("stalls.examples", "ns", { hidden = true, by = { "kind", "summary", "start", "code" } }),
  }, Findings)
end

---Stalls are of one kind if they have the same cause and, where one thread is to blame, its pool.
---The first word is the cause that the advice is for.
---@param stall gcm.stalls.Stall
---@return string
local function kind_of(stall)
  local symptom = stall.symptom
  local cause = symptom.cause or "unknown"
  if symptom.is_halting then
    return "safepoint in reaching it"
  elseif stall.hindered then
    return stall.hindered.hindrance .. " in " .. cause
  elseif grouping.may_be_meant(stall) then
    return MAYBE_MEANT
  elseif cause == "unknown" and stall.lock then
    return "unknown behind a lock"
  end
  if cause == "running" or cause == "sleeping" or cause == "io" then
    return cause .. " " .. Threads.pool(symptom.culprit and symptom.culprit.comm)
  end
  return cause
end

---@param stall gcm.stalls.Stall
---@param row table? if it is long enough to be shown
---@param make_row fun(stall: gcm.stalls.Stall): table for one that is not, but is the longest of its kind
function Findings:add(stall, row, make_row)
  local kind, duration = kind_of(stall), stall.symptom.duration
  self.totals:add(duration, kind)
  local longest = self.longest[kind] or -1
  local total, scope = self.m:scopes()
  if duration > longest and total then
    self.longest[kind] = duration
    row = row or make_row(stall)
  end
  -- A shorter one can still be the longest of its scope.
  if row and (scope or duration >= longest) then
    self.examples:add(duration, kind, row.summary, row.start, stall.code)
  end
end

---@param duration integer of a GC pause that is a stall by itself, and too short to be shown
---@return boolean is_added false if it is needed as an example
function Findings:add_pause(duration)
  if duration > (self.longest.gc or -1) then
    return false
  end
  self.totals:add(duration, "gc")
  return true
end

---@param duration integer of a long wait of a thread that nobody was seen to wait for
---@param comm string?
function Findings:leave_out(duration, comm)
  self.left_out:add(duration, comm)
end

---@param a table
---@param b table
---@return boolean
local function is_costlier(a, b)
  return a.total > b.total or a.total == b.total and a.kind < b.kind
end

---@package
---@param kind table a row of the totals
---@param example table the longest stall of that kind
---@param opening string
---@return string
function Findings:tell(kind, example, opening)
  local text = ("%s was %s"):format(opening, gcm.format(example.max, "ns"))
  if example.start then
    text = ("%s, at %s"):format(text, self.m:when(example.start))
  end
  text = ("%s: %s."):format(text, example.summary)
  if example.code then
    text = ("%s Its stack%s: `%s`."):format(
      text,
      kind.kind:find("^running") and ", in one sample" or "",
      example.code
    )
  end
  if kind.count > 1 then
    text = ("%s There were %d like it, %s in all."):format(text, kind.count, gcm.format(kind.total, "ns"))
  end
  local cause = causes.named[kind.kind:match("^%S+")]
  self.rows:add {
    rule = SPECIAL_TITLES[kind.kind] or cause.title or cause.phrase,
    severity = IN_DOUBT[kind.kind] and "note" or "problem",
    start = example.start,
    cost = kind.total,
    evidence = text,
    advice = SPECIAL_ADVICE[kind.kind] or cause.advice,
  }
  return text
end

---Call it in `finish`. The kind of the longest stall comes first, and then the costliest.
---@param at? string the time to which the stalls are limited
---@return boolean found
function Findings:finish(at)
  local examples, longest = {}, nil
  self.longest = {}
  for _, example in ipairs(self.examples:rows()) do
    if not examples[example.kind] or example.max > examples[example.kind].max then
      examples[example.kind] = example
    end
    if not longest or example.max > longest.max then
      longest = example
    end
  end
  local kinds = self.totals:rows()
  table.sort(kinds, is_costlier)
  local others = {}
  for _, kind in ipairs(kinds) do
    if longest and kind.kind == longest.kind then
      self.m:note(self:tell(kind, longest, "The longest stall" .. (at and " under way at " .. at or "")))
    elseif examples[kind.kind] and #others < SHOWN - 1 then
      table.insert(others, kind)
    end
  end
  for _, kind in ipairs(others) do
    -- A problem is shown ahead of a note.
    local is_ahead = longest and IN_DOUBT[longest.kind] and not IN_DOUBT[kind.kind]
    self:tell(kind, examples[kind.kind], is_ahead and "One stall" or "Another stall")
  end
  return longest ~= nil
end

---A heap that is too small can stop a program most of the time, and never for long.
---@package
---@param over integer
---@param wall integer the recording's length
function Findings:note_short_stops(over, wall)
  local total, what = self.short_pauses:value() or 0, "pauses stopped the program"
  for _, row in ipairs(self.short_delays:rows()) do
    if row.comm and row.total > total then
      total, what = row.total, ("allocation stalls held up `%s`"):format(row.comm)
    end
  end
  if total >= over and total >= NOTABLE_SHARE * wall then
    local text = "Stops of under %s add up: %s for %s of the recording's %s; `gcm run diagnose` says why."
    self.m:note(text:format(gcm.format(over, "ns"), what, gcm.format(total, "ns"), gcm.format(wall, "ns")))
  end
end

---Says what the result does not rule out. Call it in `finish`.
---@param found boolean
---@param over integer
---@param wall integer? the recording's length
function Findings:note_limits(found, over, wall)
  local m, longest = self.m, nil
  for _, row in ipairs(self.left_out:rows()) do
    longest = (not longest or row.max > longest.max) and row or longest
  end
  if not found then
    m:note(("No stall of %s or more was found."):format(gcm.format(over, "ns")))
  end
  if wall then
    self:note_short_stops(over, wall)
  end
  if not found and longest then
    local text = "`%s` waited %s for a CPU or a disk, but nobody was seen to wait for that thread; "
      .. "--set stalls.background=true counts such waits."
    m:note(text:format(longest.comm or "?", gcm.format(longest.max, "ns")))
  end
  local hidden = coverage.note(m)
  if hidden then
    m:note(hidden)
  end
end

return Findings

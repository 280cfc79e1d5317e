-- `--at TIME`: the stalls at one time, and what else was going on then.
local coverage = require "gcm.stalls.coverage"
local gcm = require "gcm"
local words = require "gcm.stalls.words"

---@class gcm.stalls.Moment
---@field package m gcm.Metric
---@field package text string
---@field package from? integer
---@field package to? integer
---@field package nearest? {distance: integer, stall: gcm.stalls.Stall} of the stalls at other times
---@field package has_untimed? boolean some stall has no start
---@field package running table<integer, integer> by tid
---@field package requests {count: integer, longest: integer}
---@field package pauses {count: integer, longest: integer}
local Moment = {}
Moment.__index = Moment

-- What else was going on is told for at least this long around the time.
local LEAST_SPAN = 1000000000
local NAMED_THREADS = 3

---The recording's start, and so its day, is known only once events come.
---@package
function Moment:resolve()
  if not self.from then
    self.from, self.to = self.m:instant(self.text)
  end
end

---@package
---@return integer from
---@return integer to
function Moment:surroundings()
  local margin = math.max(0, LEAST_SPAN - (self.to - self.from)) // 2
  return self.from - margin, self.to + margin
end

---@package
---@param e gcm.Event
---@return integer
function Moment:overlap(e)
  if not e.start or not e.duration then
    return 0
  end
  self:resolve()
  local from, to = self:surroundings()
  return math.min(e.start + e.duration, to) - math.max(e.start, from)
end

---@param m gcm.Metric
---@param text string
---@return gcm.stalls.Moment
function Moment.follow(m, text)
  local self = setmetatable({ m = m, text = text, running = {} }, Moment)
  for name, event in pairs({ requests = "request", pauses = "gc.pause" }) do
    local totals = { count = 0, longest = 0 }
    self[name] = totals
    m:on(event, function(e)
      if self:overlap(e) > 0 then
        totals.count = totals.count + 1
        totals.longest = math.max(totals.longest, e.duration)
      end
    end)
  end
  m:on("thread.interval", { state = "running" }, function(e)
    local time = self:overlap(e)
    if time > 0 then
      self.running[e.tid] = (self.running[e.tid] or 0) + time
    end
  end)
  return self
end

---@param stall gcm.stalls.Stall
---@return boolean
function Moment:has(stall)
  local symptom = stall.symptom
  if not symptom.start then
    self.has_untimed = true
    return false
  end
  self:resolve()
  local distance = math.max(symptom.start - self.to, self.from - symptom.start - symptom.duration)
  if distance > 0 and (not self.nearest or distance < self.nearest.distance) then
    self.nearest = { distance = distance, stall = stall }
  end
  return distance <= 0
end

---@package
---@param threads gcm.stalls.Threads
---@return string?
function Moment:busiest(threads)
  local tids = {}
  for tid in pairs(self.running) do
    table.insert(tids, tid)
  end
  table.sort(tids, function(a, b)
    return self.running[a] > self.running[b] or self.running[a] == self.running[b] and a < b
  end)
  local names = {}
  for index = 1, math.min(#tids, NAMED_THREADS) do
    local thread = self.m:thread(tids[index], "tid") --[[@as gcm.stalls.Thread]]
    local name = threads:name(thread) or tids[index]
    names[index] = ("`%s` (%s)"):format(name, gcm.format(self.running[tids[index]], "ns"))
  end
  return names[1] and "the threads that ran most were " .. table.concat(names, ", ")
end

---@param totals {count: integer, longest: integer}
---@param noun string
---@return string
local function counted(totals, noun)
  if totals.count == 0 then
    return "there was no " .. noun
  end
  local longest = gcm.format(totals.longest, "ns")
  if totals.count == 1 then
    return ("there was one %s, of %s"):format(noun, longest)
  end
  return ("there were %s %ss, the longest of %s"):format(gcm.format(totals.count, "count"), noun, longest)
end

---Call it in `finish`.
---@param threads gcm.stalls.Threads
---@param found boolean whether a stall was under way then
function Moment:tell(threads, found)
  local m = self.m
  self.from, self.to = m:instant(self.text, true)
  if not found and self.has_untimed then
    m:note(("The trace does not say when its stalls were, so one may have been at %s."):format(self.text))
    return
  elseif not found then
    local symptom = self.nearest and self.nearest.stall.symptom
    local text = ("No stall was under way at %s."):format(self.text)
    if symptom then
      local length, start = gcm.format(symptom.duration, "ns"), m:when(symptom.start)
      local summary = words.row(self.nearest.stall, threads, {}).summary
      text = ("%s The nearest was %s, at %s: %s."):format(text, length, start, summary)
    end
    m:note(text)
  end
  local facts = {}
  facts[#facts + 1] = m:has("request") and counted(self.requests, "request") or nil
  facts[#facts + 1] = m:has("gc.pause") and counted(self.pauses, "GC pause") or nil
  facts[#facts + 1] = self:busiest(threads)
  if facts[1] then
    local from, to = self:surroundings()
    m:note(("From %s to %s %s."):format(m:when(from), m:when(to), table.concat(facts, "; ")))
  end
  local hidden = not found and coverage.note(m)
  if hidden then
    m:note(hidden)
  end
end

return Moment

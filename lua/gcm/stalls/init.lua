-- Finds stalls and explains them. Each sign that work was waiting is a symptom (symptoms.lua). It is
-- explained at once, while the history still holds it (explanation.lua). Later, when all that overlaps
-- it is known, the symptoms that share a cause become one stall (grouping.lua).
local Explainer = require "gcm.stalls.explanation"
local Threads = require "gcm.stalls.threads"
local grouping = require "gcm.stalls.grouping"
local symptoms = require "gcm.stalls.symptoms"

local stalls = { OVER = 50000000 }

---@class gcm.stalls.Options
---@field over integer the least duration of a stall
---@field background? boolean count the long waits of threads that nobody is seen to wait for
---@field in_passing? boolean use what the recording has, but ask `gcm record` for nothing more
---@field pause_reasons? string[] only GC pauses with one of these reasons are looked at
---@field explained? fun(symptom: gcm.stalls.Symptom) called while the history holds its time
---@field left_out? fun(duration: integer, comm: string?) gets those waits where they are not counted

-- A stall is complete this long after its end, when the next reading of cpu.stat has come too.
local PATIENCE = 1100000000
local MOST_PENDING = 2000

---@class gcm.stalls.Finder
---@field package m gcm.Metric
---@field options gcm.stalls.Options
---@field package report fun(stall: gcm.stalls.Stall, threads: gcm.stalls.Threads)
---@field package pending gcm.stalls.Symptom[]
---@field package pauses gcm.stalls.Stop[] long ones that are no symptoms yet
---@field package due integer how many may be pending before the old ones are settled
---@field threads gcm.stalls.Threads
---@field explainer gcm.stalls.Explainer
local Finder = {}
Finder.__index = Finder

---@param stops gcm.stalls.Stop[]
---@return boolean
local function follow_each_other(stops)
  for index = 2, #stops do
    local previous = stops[index - 1]
    if stops[index].start < previous.start + previous.duration then
      return false
    end
  end
  return true
end

---A log may have a hundred thousand long pauses and nothing else. Then each is a stall by itself, and
---needs no grouping. Otherwise they become symptoms like any other.
---@package
---@param before? integer
function Finder:settle_pauses(before)
  local pauses, m, explainer = self.pauses, self.m, self.explainer
  self.pauses = {}
  if self.pending[1] or not follow_each_other(pauses) then
    for _, stop in ipairs(pauses) do
      local symptom = symptoms.of_pause(stop)
      explainer:explain(symptom)
      table.insert(self.pending, symptom)
    end
    return
  end
  local place = {}
  for index = 1, #pauses do
    local stop = pauses[index]
    if before and stop.start + stop.duration > before then
      table.insert(self.pauses, stop)
    else
      local symptom = symptoms.of_pause(stop)
      explainer:explain(symptom)
      place.time, place.pid, place.tid = symptom.start, symptom.pid, symptom.tid
      m:at(place)
      self.report({ symptom = symptom, symptoms = { symptom } }, self.threads)
    end
  end
end

---@package
---@param before? integer only the symptoms that ended before this time
function Finder:settle(before)
  self:settle_pauses(before)
  local ready, kept = {}, {}
  for _, symptom in ipairs(self.pending) do
    local is_recent = before and symptom.start and symptom.start + symptom.duration > before
    table.insert(is_recent and kept or ready, symptom)
  end
  self.pending = kept
  self.due = #kept + #self.pauses + MOST_PENDING
  local counted = {}
  for _, symptom in ipairs(ready) do
    self.explainer:conclude(symptom)
    if self.threads:matters(symptom, self.options.background) then
      table.insert(counted, symptom)
    elseif self.options.left_out and self.threads:matters(symptom, true) then
      self.m:at { time = symptom.start, pid = symptom.pid, tid = symptom.tid }
      self.options.left_out(symptom.duration, symptom.comm)
    end
  end
  for _, stall in ipairs(grouping.stalls(counted)) do
    local symptom = stall.symptom
    self.m:at { time = symptom.start, pid = symptom.pid, tid = symptom.tid }
    self.report(stall, self.threads)
  end
end

---@package
---@param now? integer
function Finder:settle_if_due(now)
  local count = #self.pending + #self.pauses
  if count >= self.due then
    self:settle(now and count < 4 * MOST_PENDING and now - PATIENCE or nil)
  end
end

---@param symptom gcm.stalls.Symptom
---@param now? integer
function Finder:add(symptom, now)
  local options = self.options
  self.explainer:explain(symptom)
  if options.explained then
    options.explained(symptom)
  end
  table.insert(self.pending, symptom)
  self:settle_if_due(now)
end

---@param stop gcm.stalls.Stop a GC pause that is long enough to be a stall
---@param now? integer
function Finder:add_pause(stop, now)
  if self.threads.traced or self.options.explained or not stop.start then
    self:add(symptoms.of_pause(stop), now)
  else
    self.pauses[#self.pauses + 1] = stop
    self:settle_if_due(now)
  end
end

---A runtime tells of a stop when it is over, and by then a request that it held up may have ended.
---@param stop gcm.stalls.Stop
function Finder:add_stop(stop)
  if not self.explainer:add_stop(stop) then
    return
  end
  for index = #self.pending, 1, -1 do
    local symptom = self.pending[index]
    if not symptom.start or symptom.start + symptom.duration <= stop.start then
      break
    elseif not symptom.stop and symptom.start < stop.start + stop.duration then
      self.explainer:explain(symptom)
    end
  end
end

---Calls `report` for each stall, in no particular order, with the metric's adds booked to the stall.
---Call it where the metric is built.
---@param m gcm.Metric
---@param options gcm.stalls.Options
---@param report fun(stall: gcm.stalls.Stall, threads: gcm.stalls.Threads)
---@return gcm.stalls.Threads
function stalls.follow(m, options, report)
  local threads = Threads.follow(m)
  local finder = setmetatable({
    m = m,
    options = options,
    report = report,
    pending = {},
    pauses = {},
    due = MOST_PENDING,
    threads = threads,
    explainer = Explainer.follow(m, threads, PATIENCE),
  }, Finder)
  symptoms.follow(m, options, finder)
  local function settle_all()
    finder:settle()
  end
  m:flush(settle_all)
  -- Under `gcm watch`, each interval ends with `finish`, and `flush` comes only after the last.
  m:finish(settle_all)
  return threads
end

return stalls

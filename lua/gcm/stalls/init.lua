-- Finds stalls and explains them. Each sign that work was waiting is a symptom (symptoms.lua). It is
-- explained at once, while the history still holds it (explanation.lua). Later, when all that overlaps
-- it is known, the symptoms that share a cause become one stall (grouping.lua).
local Explainer = require "gcm.stalls.explanation"
local PauseLog = require "gcm.stalls.pause_log"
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
---@field count_pause? fun(duration: integer): boolean? is offered each stall that is only a GC pause.
---It says whether it has counted it, so that it needs no explanation.

-- A stall is complete this long after its end, when the next reading of cpu.stat has come too.
local PATIENCE = 1100000000
local MOST_PENDING = 2000
local LOG_SIZE, log_pause = PauseLog.SIZE, PauseLog.add

---@class gcm.stalls.Finder
---@field package m gcm.Metric
---@field options gcm.stalls.Options
---@field package report fun(stall: gcm.stalls.Stall, threads: gcm.stalls.Threads)
---@field package pending gcm.stalls.Symptom[]
---@field package pauses gcm.stalls.PauseLog
---@field package settled integer how many of those have been counted or become symptoms
---@field package due integer how many may be pending before the old ones are settled
---@field threads gcm.stalls.Threads
---@field explainer gcm.stalls.Explainer
local Finder = {}
Finder.__index = Finder

---@package
---@param place integer in the log of pauses
---@return gcm.stalls.Symptom
function Finder:explain_pause(place)
  local symptom = symptoms.of_pause(self.pauses:stop_at(place))
  self.explainer:explain(symptom)
  return symptom
end

---Where there is nothing but pauses, each long one is a stall by itself, and needs no grouping.
---@package
---@param before integer
function Finder:report_pauses(before)
  local m, pauses, over, count_pause = self.m, self.pauses, self.options.over, self.options.count_pause
  local starts, durations, halts = pauses.starts, pauses.durations, pauses.halts
  local pids, tids, where, places_matter = pauses.pids, pauses.tids, {}, true
  for number = self.settled, pauses.count - 1 do
    local place = number % LOG_SIZE + 1
    local duration = durations[place]
    if duration >= over then
      if starts[place] + duration > before then
        self.settled = number
        return
      end
      if places_matter then
        where.time, where.pid, where.tid = starts[place], pids[place] or nil, tids[place] or nil
        places_matter = m:at(where)
      end
      if not (count_pause and halts[place] == 0 and count_pause(duration)) then
        local symptom = self:explain_pause(place)
        self.report({ symptom = symptom, symptoms = { symptom } }, self.threads)
      end
    end
  end
  self.settled = pauses.count
end

---@package
---@param before? integer
function Finder:settle_pauses(before)
  local pauses, over = self.pauses, self.options.over
  if not self.pending[1] and pauses:follow_each_other(self.settled, over) then
    return self:report_pauses(before or math.maxinteger)
  end
  for number = self.settled, pauses.count - 1 do
    local place = number % LOG_SIZE + 1
    if pauses.durations[place] >= over then
      table.insert(self.pending, self:explain_pause(place))
    end
  end
  self.settled = pauses.count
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
  self.due = #kept + self.pauses.count - self.settled + MOST_PENDING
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

---@param self gcm.stalls.Finder
---@param now? integer
local function settle_if_due(self, now)
  local count = #self.pending + self.pauses.count - self.settled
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
  settle_if_due(self, now)
end

---A runtime tells of a stop when it is over, and by then a request that it held up may have ended.
---@package
---@param start integer
---@param duration integer
function Finder:explain_again(start, duration)
  for index = #self.pending, 1, -1 do
    local symptom = self.pending[index]
    if not symptom.start or symptom.start + symptom.duration <= start then
      break
    elseif not symptom.stop and symptom.start < start + duration then
      self.explainer:explain(symptom)
    end
  end
end

---@param stop gcm.stalls.Stop
function Finder:add_stop(stop)
  if self.explainer:add_stop(stop) then
    self:explain_again(stop.start, stop.duration)
  end
end

---@param now integer?
---@param start integer? the arguments from here on are those of PauseLog.new_stop
---@param duration integer
---@param halt integer
---@param pid integer?
---@param tid integer?
---@param comm string?
---@param name string?
function Finder:add_pause(now, start, duration, halt, pid, tid, comm, name)
  if start and not self.threads.traced then
    log_pause(self.pauses, start, duration, halt, pid, tid, comm, name)
    if self.pending[1] then
      self:explain_again(start, duration)
    end
    return settle_if_due(self, now)
  end
  local stop = PauseLog.new_stop(start --[[@as integer]], duration, halt, pid, tid, comm, name)
  if start then
    self:add_stop(stop)
  end
  if duration >= self.options.over then
    self:add(symptoms.of_pause(stop), now)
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
  local explainer = Explainer.follow(m, threads, PATIENCE)
  local finder = setmetatable({
    m = m,
    options = options,
    report = report,
    pending = {},
    pauses = explainer.pauses,
    settled = 0,
    due = MOST_PENDING,
    threads = threads,
    explainer = explainer,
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

-- Turns a meter's laps into pushed events, so that the ordinary metrics and scopes do the rest.
local Machine = require "gcm.counters.machine"
local counting = require "gcm.counters.counting"
local failure = require "gcm.script.failure"
local names = require "gcm.counters.names"
local pushing = require "gcm.engine.pushing"
local session = require "gcm.engine.session"
local tables = require "gcm.util.tables"

---@class gcm.Laps
---@field meter gcm.Meter
---@field tallies gcm.CounterTally[]
---@field subject {pid: integer, tid: integer, comm?: string} only a command has a comm
---@field name string of its iterations
---@field time? integer the last instant of the latest lap
local Laps = {}
Laps.__index = Laps

---@alias gcm.LapHistory {laps: integer, told: table<string, true>, teller?: gcm.Laps}

---@type table<gcm.PushedInput, gcm.LapHistory>
local histories = setmetatable({}, { __mode = "k" })

local USER_ONLY = "Counted in user mode only: %s. `sudo sysctl kernel.perf_event_paranoid=1` adds the kernel."
local ONE_THREAD = "Counted on the calling thread only, through getrusage: %s."
local NEVER_RAN = "in some iteration it never had its turn on the PMU; ask for fewer counters"

---The counters that were configured, else the defaults; and those that the metrics ask for.
---@param defaults string
---@return string[]
local function wanted(defaults)
  local lists = { table.unpack(session.settings.counters or { defaults }) }
  for _, metric in ipairs(pushing.metrics()) do
    tables.append(lists, metric.counters)
  end
  return lists
end

---Opens the counters on an empty meter.
---@param meter gcm.Meter
---@param defaults string
---@param subject {pid: integer, tid: integer, comm?: string}
---@param name string
---@param always? string counters that are added to any choice
---@return gcm.Laps
function Laps.open(meter, defaults, subject, name, always)
  local machine, lists = Machine.here(), wanted(defaults)
  lists[#lists + 1] = always
  local groups, problem = names.parse(lists, machine)
  local tallies = counting.open(meter, groups or failure.usage("%s", problem), machine)
  return setmetatable({ meter = meter, tallies = tallies, subject = subject, name = name }, Laps)
end

---Pushes an event as the subject's, within the latest lap.
---@param type string
---@param fields table
function Laps:push(type, fields)
  fields.time, fields.pid, fields.tid, fields.comm =
    self.time, self.subject.pid, self.subject.tid, self.subject.comm
  pushing.push(type, fields)
end

---What has been pushed in the run that is under way.
---@return gcm.LapHistory
function Laps:history()
  local run = pushing.run(self.name)
  histories[run] = histories[run] or { laps = 0, told = {} }
  return histories[run]
end

---Pushes a caveat unless this run has had it already.
---@param caveat {counter?: string, missing?: string, note?: string}
function Laps:caveat(caveat)
  local told, key = self:history().told, caveat.counter or caveat.note or ""
  if not told[key] then
    told[key] = true
    self:push("counter.caveat", caveat)
  end
end

function Laps:tell_caveats()
  local limited = { [USER_ONLY] = {}, [ONE_THREAD] = {} }
  for _, tally in ipairs(self.tallies) do
    if tally.missing then
      self:caveat { counter = tally.counter.name, missing = tally.missing }
    elseif tally.user_only and tally.counter.unit ~= "ns" then
      table.insert(limited[USER_ONLY], tally.counter.name)
    elseif tally.from_usage and not self.subject.comm then
      table.insert(limited[ONE_THREAD], tally.counter.name)
    end
  end
  for _, note in ipairs { USER_ONLY, ONE_THREAD } do
    if limited[note][1] then
      self:caveat { note = note:format(table.concat(limited[note], ", ")) }
    end
  end
end

---@param lap integer
function Laps:push_lap(lap)
  local start, stop, ops = self.meter:lap(lap)
  self.time = math.max(start, stop - 1)
  local history = self:history()
  local index = history.laps
  history.laps = index + 1
  if history.teller ~= self then
    history.teller = self
    self:tell_caveats()
  end
  for _, tally in ipairs(self.tallies) do
    if not tally.missing then
      local name = tally.counter.name
      local count, share = counting.count(self.meter, lap, tally)
      if count then
        self:push("counter.sample", { counter = name, period = count })
      else
        self:caveat({ counter = name, missing = NEVER_RAN })
      end
      if share then
        self:push("counter.caveat", { counter = name, share = share })
      end
    end
  end
  self:push(
    "iteration",
    { name = self.name, index = index, start = start, duration = stop - start, ops = ops > 0 and ops or nil }
  )
end

return Laps

-- Turns a meter's measurements into pushed events, so that the ordinary metrics and scopes do the rest.
local Machine = require "gcm.counters.machine"
local counting = require "gcm.counters.counting"
local failure = require "gcm.script.failure"
local names = require "gcm.counters.names"
local pushing = require "gcm.engine.pushing"
local session = require "gcm.engine.session"
local tables = require "gcm.util.tables"

---@class gcm.Counters
---@field meter gcm.Meter
---@field opened gcm.OpenCounter[]
---@field subject {pid: integer, tid: integer, comm?: string} only a command has a comm
---@field counts_only? boolean the host pushes each iteration itself, inside the region
---@field name string of its iterations
---@field time? integer the last instant of the latest measurement
local Counters = {}
Counters.__index = Counters

---@alias gcm.RunHistory {measurements: integer, told: table<string, true>, described?: gcm.Counters}

---@type table<gcm.PushedInput, gcm.RunHistory>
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
---@return gcm.Counters
function Counters.open(meter, defaults, subject, name, always)
  local machine, lists = Machine.here(), wanted(defaults)
  lists[#lists + 1] = always
  local groups, problem = names.parse(lists, machine)
  local opened = counting.open(meter, groups or failure.usage("%s", problem), machine)
  return setmetatable({ meter = meter, opened = opened, subject = subject, name = name }, Counters)
end

---Pushes an event as the subject's, within the latest measurement.
---@param type string
---@param fields table
function Counters:push(type, fields)
  fields.time, fields.pid, fields.tid, fields.comm =
    self.time, self.subject.pid, self.subject.tid, self.subject.comm
  pushing.push(type, fields)
end

---What has been pushed in the run that is under way.
---@return gcm.RunHistory
function Counters:history()
  local run = pushing.run(self.name)
  histories[run] = histories[run] or { measurements = 0, told = {} }
  return histories[run]
end

---Pushes a caveat unless this run has had it already.
---@param caveat {counter?: string, missing?: string, note?: string}
function Counters:caveat(caveat)
  local told, key = self:history().told, caveat.counter or caveat.note or ""
  if not told[key] then
    told[key] = true
    self:push("counter.caveat", caveat)
  end
end

function Counters:push_caveats()
  local limited = { [USER_ONLY] = {}, [ONE_THREAD] = {} }
  for _, open in ipairs(self.opened) do
    if open.missing then
      self:caveat { counter = open.counter.name, missing = open.missing }
    elseif open.user_only and open.counter.unit ~= "ns" then
      table.insert(limited[USER_ONLY], open.counter.name)
    elseif open.from_usage and not self.subject.comm then
      table.insert(limited[ONE_THREAD], open.counter.name)
    end
  end
  for _, note in ipairs { USER_ONLY, ONE_THREAD } do
    if limited[note][1] then
      self:caveat { note = note:format(table.concat(limited[note], ", ")) }
    end
  end
end

---@param measurement integer
---@param time integer an instant within it
function Counters:push_counts(measurement, time)
  self.time = time
  local history = self:history()
  if history.described ~= self then
    history.described = self
    self:push_caveats()
  end
  for _, open in ipairs(self.opened) do
    if not open.missing then
      local name = open.counter.name
      local count, share = counting.count(self.meter, measurement, open)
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
end

---Pushes the counts, and the iteration that they belong to.
---@param measurement integer
function Counters:push_measurement(measurement)
  local start, stop, ops, allocated = self.meter:measurement(measurement)
  self:push_counts(measurement, math.max(start, stop - 1))
  if allocated then
    self:push("gc.alloc", { bytes = allocated })
  end
  local history = self:history()
  self:push("iteration", {
    name = self.name,
    index = history.measurements,
    start = start,
    duration = stop - start,
    ops = ops > 0 and ops or nil,
    allocated = allocated,
  })
  history.measurements = history.measurements + 1
end

return Counters

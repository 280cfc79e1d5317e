-- One test of `gcm serve`: its engine, its regions and its verdict. Every method raises errors.
local Result = require "gcm.host.result"
local budget = require "gcm.result.budget"
local check = require "gcm.host.check"
local core = require "gcm.core"
local evidence = require "gcm.cli.serve.evidence"
local log = require "gcm.cli.serve.log"
local metrics_for = require "gcm.host.metrics_for"
local tables = require "gcm.util.tables"

---@class gcm.ServedTest
---@field engine gcm.Engine
---@field name string
---@field pid? integer
---@field tid? integer
---@field budgets string[]
---@field owners table<string, gcm.MetricChoice> the metric of each budget
---@field wanted string[] the types of event that the metrics read
---@field counts boolean whether they read counters
---@field baseline? string
---@field save? string
---@field log? string
---@field log_offset? integer
---@field events? table[] of the open region
---@field regions integer
---@field sites table<string, integer>
local Test = {}
Test.__index = Test

function Test:__close()
  local _ <close> = self.engine
end

-- With this, no pauses means zero of them, and what the plugin cannot see is missing.
local ADAPTER = [[
local reported = { %s }
return require("gcm").adapter("plugin", { emits = reported }, function(a)
  for _, type in ipairs(reported) do
    a:supplies(type)
  end
end)
]]

---@param fields gcm.RequestFields
---@param name string
---@return string?
local function text_in(fields, name)
  local value = fields[name] and fields[name][1]
  return value ~= "" and value or nil
end

---@param fields gcm.RequestFields
---@param name string
---@return integer?
local function integer_in(fields, name)
  local value = text_in(fields, name)
  if not value then
    return nil
  end
  return math.tointeger(tonumber(value))
    or error(("`%s` takes a whole number, not `%s`"):format(name, value), 0)
end

---@param name string
---@return string?
local function variable(name)
  local value = os.getenv(name)
  return value ~= "" and value or nil
end

---@param reported string[]
function Test:declare(reported)
  local quoted = { '"iteration"' }
  for _, type in ipairs(reported) do
    table.insert(quoted, ("%q"):format(type))
  end
  check(self.engine:load("plugin", ADAPTER:format(table.concat(quoted, ", "))))
end

---@param metrics gcm.MetricChoice[]
function Test:load(metrics)
  local wanted = {}
  for _, metric in ipairs(metrics) do
    check(self.engine:load(metric.load))
    for _, type in ipairs(metric.events) do
      wanted[type] = true
    end
    if metric.name == "pause" then
      check(self.engine:load("why"))
    end
    self.counts = self.counts or tables.find(metric.events, "counter.sample") ~= nil
  end
  self.wanted = tables.sorted_keys(wanted)
end

---@param fields gcm.RequestFields
---@return gcm.ServedTest
function Test.open(fields)
  local budgets = fields.budget or error("give at least one budget, such as `alloc.bytes < 1MB`", 0)
  local metrics, owners = metrics_for(budgets, fields.metric)
  local self = setmetatable({
    engine = core.new {
      print = function(printed)
        io.stderr:write(printed)
      end,
    },
    name = text_in(fields, "name") or "test",
    pid = integer_in(fields, "pid"),
    tid = integer_in(fields, "tid"),
    budgets = budgets,
    owners = owners,
    counts = false,
    baseline = text_in(fields, "baseline") or variable("GCM_BASELINE"),
    save = text_in(fields, "save") or variable("GCM_SAVE_BASELINE"),
    regions = 0,
    sites = {},
  }, Test)
  self:load(metrics)
  check(self.engine:configure("by", "iteration"))
  for _, setting in ipairs(fields.set or {}) do
    check(self.engine:configure("set", setting))
  end
  self.counts = self.counts and self.pid ~= nil and self.tid ~= nil
  if self.counts then
    check(self.engine:configure("thread", ("%d/%d"):format(self.pid, self.tid)))
    self:choose_counters()
  end
  return self
end

---A budget on a counter is enough to have it counted.
function Test:choose_counters()
  for _, source in ipairs(self.budgets) do
    local counter = check(budget.parse(source)).name:gsub("%.per_op$", ""):match("^counters%.(.*)$")
    -- The others are ratios of the default counters, such as `ipc`.
    if not (counter and self.engine:configure("counters", counter)) then
      check(self.engine:configure("counters", "task-clock,{cycles,instructions}"))
    end
  end
end

---@param fields gcm.RequestFields
function Test:begin(fields)
  self.events = {}
  self.log = text_in(fields, "log")
  self.log_offset = self.log and log.size(self.log)
  if self.counts then
    check(self.engine:begin())
  end
end

local BOOLEANS = { ["true"] = true, ["false"] = false }

---@param fields gcm.RequestFields
function Test:add_event(fields)
  ---@type table<string, any>
  local event = { event = text_in(fields, "event") or error("an event needs `event=TYPE`", 0) }
  for name, values in pairs(fields) do
    event[name] = BOOLEANS[values[1]]
    if event[name] == nil then
      event[name] = tonumber(values[1]) or values[1]
    end
  end
  table.insert(self.events or error("no region is open; send `begin` first", 0), event)
end

---@param events table[]
---@param allocated? integer
function Test:account_for_bytes(events, allocated)
  local unplaced = allocated or 0
  for _, event in ipairs(events) do
    if event.event == "gc.alloc" and event.site then
      local site = tostring(event.site)
      self.sites[site] = (self.sites[site] or 0) + event.bytes
      event.site, event.stack = nil, { site }
    end
    if event.event == "gc.alloc" then
      unplaced = unplaced - event.bytes
    end
  end
  if allocated then
    table.insert(events, { event = "gc.alloc", bytes = math.max(unplaced, 0) })
  end
end

---The events of the log that began in the region.
---@param start integer
---@param last integer
---@return table[]
function Test:logged_events(start, last)
  local types, within = {}, {}
  for _, type in ipairs(self.wanted) do
    if type:find("^gc%.") or type:find("^runtime%.") then
      table.insert(types, type)
    end
  end
  for _, event in ipairs(log.events_since(self.log, self.log_offset, types)) do
    local began = event.start or event.time
    if began and began >= start and began <= last then
      table.insert(within, event)
    end
  end
  return within
end

---@param fields gcm.RequestFields
function Test:stop(fields)
  local events = self.events or error("no region is open; send `begin` first", 0)
  self.events = nil
  local start, duration = integer_in(fields, "start"), integer_in(fields, "duration")
  if not start or not duration or duration < 0 then
    error("`end` needs the region's `start` and `duration`, in nanoseconds", 0)
  end
  local last = start + math.max(duration - 1, 0)
  local allocated, ops = integer_in(fields, "allocated"), integer_in(fields, "ops")
  self:account_for_bytes(events, allocated)
  if self.log then
    tables.append(events, self:logged_events(start, last))
  end
  local order = {}
  for i, event in ipairs(events) do
    order[event] = i
    event.time = math.min(event.time or (event.start and event.start + (event.duration or 0)) or last, last)
  end
  table.sort(events, function(a, b)
    return a.time < b.time or (a.time == b.time and order[a] < order[b])
  end)
  table.insert(events, {
    event = "iteration",
    time = last,
    name = self.name,
    index = self.regions,
    start = start,
    duration = duration,
    ops = ops or 1,
    allocated = allocated,
  })
  for _, event in ipairs(events) do
    local type = event.event
    event.event = nil
    event.pid, event.tid = self.pid, event.tid or self.tid
    check(self.engine:push(type, event))
  end
  if self.counts then
    check(self.engine:stop(0))
  end
  self.regions = self.regions + 1
end

---@param result gcm.HostResult
---@param source string
---@return string? failure
function Test:check_budget(result, source)
  local held, message, status = self.engine:check(source)
  if held then
    return nil
  elseif status == 1 and self.owners[source].name == "alloc" then
    return message:match("^[^\n]*") .. evidence.of_allocation(self.sites)
  elseif status == 1 then
    return message .. evidence.of_notes(result)
  end
  return message
end

---@param result gcm.HostResult
---@return string[] failures
---@return string[] notes
function Test:use_baseline(result)
  local baseline, values = require "gcm.host.baseline", {}
  for i, source in ipairs(self.budgets) do
    values[i] = check(budget.parse(source)).name
  end
  local failures, notes = {}, {}
  if self.baseline then
    failures, notes = baseline.check(self.baseline, self.name, result, values)
  end
  if self.save then
    baseline.save(self.save, self.name, result)
  end
  return failures, notes
end

---@param fields gcm.RequestFields
---@return string notes for a test that passed; the failures are raised
function Test:verdict(fields)
  if self.regions == 0 then
    error("nothing was measured", 0)
  end
  self:declare(fields.reports or {})
  local result, failures, notes = Result.of(self.engine), {}, {}
  for _, source in ipairs(self.budgets) do
    failures[#failures + 1] = self:check_budget(result, source)
  end
  if self.baseline or self.save then
    local regressions
    regressions, notes = self:use_baseline(result)
    tables.append(failures, regressions)
  end
  for _, type in ipairs(fields.shared or {}) do
    if tables.find(self.wanted, type) then
      local note = "Other tests may have run in this process meanwhile, and %s is the whole process's."
      table.insert(notes, note:format(type))
    end
  end
  if failures[1] then
    error(table.concat(tables.append(failures, notes), "\n"), 0)
  end
  return table.concat(notes, "\n")
end

return Test

-- One test of `gcm serve`: its engine, its regions and its verdict. Every method raises errors.
local Region = require "gcm.cli.serve.region"
local Result = require "gcm.host.result"
local budget = require "gcm.result.budget"
local check = require "gcm.host.check"
local core = require "gcm.core"
local evidence = require "gcm.cli.serve.evidence"
local integer_in = require("gcm.cli.serve.fields").integer_in
local metrics_for = require "gcm.host.metrics_for"
local tables = require "gcm.util.tables"
local text_in = require("gcm.cli.serve.fields").text_in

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
---@field region? gcm.ServedRegion the one that is open
---@field regions integer
---@field sites table<string, integer>
---@field pauses table[]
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
    pauses = {},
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
  self.region = Region.new(text_in(fields, "log"))
  if self.counts then
    check(self.engine:begin())
  end
end

---@return gcm.ServedRegion
function Test:open_region()
  return self.region or error("no region is open; send `begin` first", 0)
end

---@param fields gcm.RequestFields
function Test:stop(fields)
  local region = self:open_region()
  self.region = nil
  local events, iteration = region:finish(fields, self.wanted, self.sites)
  iteration.name, iteration.index = self.name, self.regions
  for _, event in ipairs(events) do
    local type = event.event
    event.event = nil
    event.pid, event.tid = self.pid, event.tid or self.tid
    check(self.engine:push(type, event))
    if type == "gc.pause" then
      table.insert(self.pauses, event)
    end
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
  elseif status == 1 and self.owners[source].name == "pause" and self.pauses[1] then
    return message .. evidence.of_pauses(self.pauses)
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

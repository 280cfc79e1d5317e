-- One pass of some metrics over one recording.
local Adapter = require "gcm.script.adapter"
local Scoping = require "gcm.engine.scoping"
local Metric = require "gcm.script.metric"
local absence = require "gcm.script.absence"
local checks = require "gcm.script.checks"
local definitions = require "gcm.script.definitions"
local failure = require "gcm.script.failure"
local library = require "gcm.script.library"
local recording = require "gcm.native.recording"
local scopes = require "gcm.native.scopes"
local tables = require "gcm.util.tables"
local types = require "gcm.native.types"

---Where the events of a recording come from.
---@class gcm.RunInput
---@field name string
---@field open fun(self: gcm.RunInput, settings: gcm.Settings) adds its inputs to the open recording
---@field read fun(self: gcm.RunInput): string delivers all its events
---@field warnings? string[]
---@field pushed? boolean its events come from the host
---@field follow? boolean
---@field has_pipe? boolean so it cannot be read again
---@field count? integer of its events, if they are pushed
---@field ops? integer the operations that all of it stands for

---What a first pass has found.
---@class gcm.Plan
---@field iterations? gcm.Iterations
---@field superseded {input: integer, pid?: integer}[]
---@field notes string[]

---@class gcm.Evaluation
---@field input gcm.RunInput
---@field settings gcm.Settings
---@field metrics gcm.MetricEvaluator[]
---@field adapters gcm.AdapterEvaluator[]
---@field declarations gcm.Declaration[]
---@field instruments table<string, gcm.CellInstrument|gcm.RowTable|gcm.RowLog|gcm.KeyedTable>
---@field names table<string, string> the metric that has taken each name
---@field params {owner: gcm.Defined, name: string, default: any, help: string?}[]
---@field lacks table<string, table<string, string>> reasons by type and field, or "" for all of it
---@field missing table<integer|"everywhere", table<string, string>> by scope
---@field notes table<integer, string[]> by scope
---@field finishing? integer the scope whose m:finish is running
---@field merged? gcm.Totals of several runs, which m:conclude reads in place of the instruments
---@field read_by_derived? string[] the instruments that the running m:derived has read
---@field samples? userdata the ring behind m:samples
---@field lacks_history? gcm.HistoryKind that a metric asked for too late
---@field scoping gcm.Scoping
---@field partial? boolean
local Evaluation = {}
Evaluation.__index = Evaluation

---Opens the recording and its inputs. Close the evaluation, whatever happens.
---@param input gcm.RunInput
---@param settings gcm.Settings
---@return gcm.Evaluation
function Evaluation.open(input, settings)
  library.prepare()
  recording.open {
    symfs = settings.symfs,
    threads = settings.jobs ~= 1,
    follow = input.follow,
  }
  for _, name in ipairs(tables.sorted_keys(definitions.events)) do
    types.declare(name, definitions.events[name])
  end
  input:open(settings)
  Evaluation.latest = setmetatable({
    input = input,
    settings = settings,
    metrics = {},
    adapters = {},
    declarations = {},
    instruments = {},
    names = {},
    params = {},
    lacks = {},
    missing = {},
    notes = {},
  }, Evaluation)
  return Evaluation.latest
end

function Evaluation:__close()
  for _, instrument in pairs(self.instruments) do
    instrument:release()
  end
  recording.close()
end

---Calls the functions of the metrics, and of the adapters that they need.
---@param metrics gcm.Defined[]
---@param history? gcm.HistoryKind[] to keep for users' metrics; the shipped ones all ask in time
function Evaluation:build(metrics, history)
  for i, definition in ipairs(metrics) do
    self.metrics[i] = Metric.build(definition, self, not definition.shipped and history or {})
  end
  for _, instrument in pairs(self.instruments) do
    if instrument.check then
      instrument:check()
    end
  end
  self.adapters = Adapter.build_needed(self)
end

---What an instrument holds in the totals that m:conclude or m:derived is looking at, if it is.
---@param name string
---@return table[]?
function Evaluation:merged_data(name)
  if self.read_by_derived then
    table.insert(self.read_by_derived, name)
  end
  return self.merged and (self.merged.data[name] or {})
end

---Raises an error for a --set that nothing has asked for.
function Evaluation:check_params()
  local known = {}
  for _, param in ipairs(self.params) do
    known[param.name], known[param.owner.name .. "." .. param.name] = true, true
  end
  for _, name in ipairs(tables.sorted_keys(self.settings.set)) do
    if not known[name] then
      failure.usage(
        "--set %s: no metric has this parameter%s",
        name,
        failure.suggest(name, tables.sorted_keys(known))
      )
    end
  end
end

---@param plan? gcm.Plan
function Evaluation:start(plan)
  plan = plan or { superseded = {}, notes = {} }
  for _, superseded in ipairs(plan.superseded) do
    recording.supersede(superseded.input, superseded.pid)
  end
  recording.start()
  self.scoping = Scoping.apply(self.settings, plan.iterations)
  self.notes[0] = tables.append(self.notes[0] or {}, plan.notes)
end

---@param evaluator gcm.BaseEvaluator
local function flush(evaluator)
  for _, callback in ipairs(evaluator.flushes) do
    callback()
    -- An m:at ends with its function.
    scopes.confine(nil)
    recording.drain()
  end
end

---The members of a record are not declared, so a misspelt one shows only in never being found.
---@param subscription gcm.Subscription
local function warn_of_empty_keys(subscription)
  for _, key in ipairs(subscription.keys or {}) do
    if key:find(".", 1, true) and types.never_found(subscription.pattern)[key] then
      local warning = "%s: no %s event has `%s`; `gcm dump` shows what they hold"
      recording.warn(warning:format(subscription.site, subscription.pattern, key))
    end
  end
end

---After the last event: lets stages, adapters and metrics give up what they still hold.
function Evaluation:flush()
  recording.finish()
  -- An adapter that was built later emits to those built before it.
  for i = #self.adapters, 1, -1 do
    flush(self.adapters[i])
    self.adapters[i]:settle()
  end
  for _, metric in ipairs(self.metrics) do
    flush(metric)
    for _, subscription in ipairs(metric.subscriptions) do
      local _, _, count = types.status(subscription.pattern)
      if count and count > 0 then
        checks.fields(subscription)
        warn_of_empty_keys(subscription)
      end
    end
    local why = not self.declarations[1] and not metric.definition.shipped and absence.of_all_events(metric)
    if why then
      recording.warn(("%s: %s"):format(metric.definition.name, why))
    end
  end
end

---Delivers the input's events and flushes.
function Evaluation:read()
  self.partial = self.input:read() == "stopped" or nil
  self:flush()
end

return Evaluation

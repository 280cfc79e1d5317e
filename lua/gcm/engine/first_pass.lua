-- The first pass over a recording: finds its iterations, and which of its files tells about which
-- process's pauses.
local Evaluation = require "gcm.engine.evaluation"
local events = require "gcm.native.events"
local failure = require "gcm.script.failure"
local recording = require "gcm.native.recording"
local tables = require "gcm.util.tables"
local uniform = require "gcm.script.uniform"

local first_pass = {}

---@param inputs gcm.Input[]
---@return boolean
local function has_several_ranks(inputs)
  local first
  for _, input in ipairs(inputs) do
    if input.rank > 0 and first and input.rank ~= first then
      return true
    end
    first = input.rank > 0 and input.rank or first
  end
  return false
end

---@alias gcm.PauseReport {input: integer, pid?: integer, runtime?: string, pauses?: boolean}

---@param m gcm.Metric
---@param reports table<string, gcm.PauseReport>
local function gather_reports(m, reports)
  ---@param e gcm.Pause|gcm.Collection
  local function report(e)
    local input = events.current_input()
    if input then
      local key = ("%d %s"):format(input, e.pid)
      reports[key] = reports[key] or { input = input, pid = e.pid, runtime = e.runtime }
      reports[key].pauses = reports[key].pauses or e.event == "gc.pause"
    end
  end
  m:on("gc.pause", report)
  m:on("gc.collection", report)
end

---A file that knows no pid may be about any process of its runtime.
---@param report gcm.PauseReport
---@param reports table<string, gcm.PauseReport>
---@param inputs gcm.Input[]
---@return gcm.PauseReport
local function best_report(report, reports, inputs)
  ---@param one gcm.PauseReport
  ---@return integer
  local function worth(one)
    return inputs[one.input].rank + (one.pauses and 10 or 0)
  end
  local best = report
  for _, key in ipairs(tables.sorted_keys(reports)) do
    local other = reports[key]
    local same_process = other.pid == report.pid or not other.pid or not report.pid
    local same = other.runtime == report.runtime and same_process
    if same and worth(other) > worth(best) and inputs[other.input].rank ~= inputs[report.input].rank then
      best = other
    end
  end
  return best
end

---@param plan gcm.Plan
---@param reports table<string, gcm.PauseReport>
---@param inputs gcm.Input[]
local function choose_inputs(plan, reports, inputs)
  for _, key in ipairs(tables.sorted_keys(reports)) do
    local report = reports[key]
    local best = best_report(report, reports, inputs)
    if best ~= report then
      local pid = report.pid or best.pid
      table.insert(plan.superseded, report)
      table.insert(
        plan.notes,
        ("The pauses of %s are taken from %s; %s reports them too."):format(
          pid and "process " .. pid or "the process",
          inputs[best.input].path,
          inputs[report.input].path
        )
      )
    end
  end
end

---Whether the open recording needs a first pass.
---@param evaluation gcm.Evaluation
---@return boolean
function first_pass.is_needed(evaluation)
  return not evaluation.input.follow
    and (evaluation.settings.by.iteration or has_several_ranks(recording.describe().inputs))
end

---@param input gcm.RunInput
---@param settings gcm.Settings
---@return gcm.Plan
function first_pass.run(input, settings)
  local unscoped = setmetatable({ by = {}, pids = {}, from = false, to = false }, { __index = settings })
  local evaluation <close> = Evaluation.open(input, unscoped)
  local inputs = recording.describe().inputs
  local plan, reports = { superseded = {}, notes = {} }, {}

  ---@param m gcm.Metric
  local function build(m)
    if settings.by.iteration then
      plan.iterations = require("gcm.engine.iterations").gather(m)
    end
    if has_several_ranks(inputs) then
      gather_reports(m, reports)
    end
  end
  evaluation:build({ { kind = "metric", name = "first-pass", build = build, shipped = true } })
  evaluation:start()
  evaluation:read()

  if settings.by.iteration and plan.iterations:is_empty() and not evaluation.partial then
    local why = (evaluation.lacks.iteration or {})[""] or uniform.iteration.advice
    failure.input("%s: has no iterations for --by iteration; %s", input.name, why)
  end
  choose_inputs(plan, reports, inputs)
  return plan
end

return first_pass

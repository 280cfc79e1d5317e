-- The metrics of `gcm report`: the shipped ones, and those on GCM_PATH, which may replace them.
local Evaluation = require "gcm.engine.evaluation"
local PushedInput = require "gcm.engine.pushed_input"
local failure = require "gcm.script.failure"
local library = require "gcm.script.library"
local tables = require "gcm.util.tables"

---@param metrics gcm.Defined[]
---@param settings gcm.Settings
local function try_together(metrics, settings)
  local evaluation <close> = Evaluation.open(PushedInput.new(), settings)
  evaluation:build(metrics)
end

---@param metric gcm.Defined
---@param why string
---@return gcm.Defined
local function warning_in_place_of(metric, why)
  local function build(m)
    m:warn(("the metric %s on GCM_PATH is left out: %s"):format(metric.name, why:match("[^\n]*")))
  end
  return { kind = "metric", name = metric.name, description = metric.description, build = build }
end

---Nobody has asked for a further metric by name, so one that cannot be built, as when it takes a
---name that a shipped one has, must not stop the report.
---@param settings gcm.Settings
---@return gcm.Defined[]
return function(settings)
  local metrics = {}
  for _, name in ipairs(library.metric_names()) do
    local metric = library.metric_named(name) --[[@as gcm.Defined]]
    if not library.is_shipped_name(name) then
      local fits, problem =
        failure.attempt(try_together, tables.append(tables.copy(metrics), { metric }), settings)
      metric = fits and metric or warning_in_place_of(metric, problem.message)
    end
    table.insert(metrics, metric)
  end
  return metrics
end

-- Evaluates metrics on a whole recording, with a first pass where one is needed.
local Evaluation = require "gcm.engine.evaluation"
local collect = require "gcm.engine.collect"
local failure = require "gcm.script.failure"
local first_pass = require "gcm.engine.first_pass"
local history = require "gcm.script.history"
local native = require "gcm.native.engine"
local sandbox = require "gcm.script.sandbox"
local tables = require "gcm.util.tables"

local passes = {}

---Builds the metrics and starts the recording. Close the evaluation, whatever happens.
---@param input gcm.RunInput
---@param settings gcm.Settings
---@param metrics gcm.Defined[]
---@param kept? gcm.HistoryKind[] given if the caller can start again when a metric asks for more
---@return gcm.Evaluation
function passes.start(input, settings, metrics, kept)
  local evaluation, plan = Evaluation.open(input, settings), nil
  if first_pass.is_needed(evaluation) then
    plan = first_pass.run(input, settings)
    evaluation = Evaluation.open(input, settings)
  end
  -- What an unrestricted script has done to files cannot be undone, nor can a pipe be rewound.
  if not kept or input.has_pipe or native.unrestricted then
    kept = history.KINDS
  end
  evaluation:build(metrics, kept)
  evaluation:check_params()
  evaluation:start(plan)
  return evaluation
end

---@param evaluation gcm.Evaluation
---@return gcm.State
local function read(evaluation)
  evaluation:read()
  local state = collect.state(evaluation)
  require("gcm.engine.hints").list_contents(state)
  return state
end

---Starts again, at most once for each kind of history, when a metric turns out to look back.
---@param input gcm.RunInput
---@param settings gcm.Settings
---@param metrics gcm.Defined[]
---@return gcm.State
function passes.whole(input, settings, metrics)
  local kept, first_print = {}, sandbox.prints
  while true do
    local evaluation <close> = passes.start(input, settings, metrics, kept)
    local done, outcome = failure.attempt(read, evaluation)
    local lacking = evaluation.lacks_history
    if lacking and not tables.find(kept, lacking) and not input.has_pipe then
      table.insert(kept, lacking)
      sandbox.repeat_prints_from(first_print)
    elseif done then
      return outcome
    else
      error(outcome)
    end
  end
end

return passes

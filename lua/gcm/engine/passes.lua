-- Evaluates metrics on a whole recording, with a first pass where one is needed.
local Evaluation = require "gcm.engine.evaluation"
local collect = require "gcm.engine.collect"
local first_pass = require "gcm.engine.first_pass"

local passes = {}

---Builds the metrics and starts the recording. Close the evaluation, whatever happens.
---@param input gcm.RunInput
---@param settings gcm.Settings
---@param metrics gcm.Defined[]
---@return gcm.Evaluation
function passes.start(input, settings, metrics)
  local evaluation, plan = Evaluation.open(input, settings), nil
  if first_pass.is_needed(evaluation) then
    plan = first_pass.run(input, settings)
    evaluation = Evaluation.open(input, settings)
  end
  evaluation:build(metrics)
  evaluation:check_params()
  evaluation:start(plan)
  return evaluation
end

---@param input gcm.RunInput
---@param settings gcm.Settings
---@param metrics gcm.Defined[]
---@return gcm.State
function passes.whole(input, settings, metrics)
  local evaluation <close> = passes.start(input, settings, metrics)
  evaluation:read()
  local state = collect.state(evaluation)
  require("gcm.engine.hints").list_contents(state)
  return state
end

return passes

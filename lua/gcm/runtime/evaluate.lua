-- Evaluates metrics on a whole recording, with a first pass where one is needed.
local Evaluation = require "gcm.runtime.evaluation"
local harvest = require "gcm.runtime.harvest"
local survey = require "gcm.runtime.survey"

local evaluate = {}

---Builds the metrics and starts the recording. Close the evaluation, whatever happens.
---@param feed gcm.Feed
---@param settings gcm.Settings
---@param metrics gcm.Defined[]
---@return gcm.Evaluation
function evaluate.start(feed, settings, metrics)
  local evaluation, plan = Evaluation.open(feed, settings), nil
  if survey.is_needed(evaluation) then
    plan = survey.run(feed, settings)
    evaluation = Evaluation.open(feed, settings)
  end
  evaluation:build(metrics)
  evaluation:check_params()
  evaluation:start(plan)
  return evaluation
end

---@param feed gcm.Feed
---@param settings gcm.Settings
---@param metrics gcm.Defined[]
---@return gcm.State
function evaluate.whole(feed, settings, metrics)
  local evaluation <close> = evaluate.start(feed, settings, metrics)
  evaluation:read()
  local state = harvest.state(evaluation)
  require("gcm.runtime.diagnosis").list_contents(state)
  return state
end

return evaluate

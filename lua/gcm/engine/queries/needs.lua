-- What must be recorded for the loaded metrics: `events` as they follow -e, and `stacks`. Also the
-- `runtimes` that scripts describe.
local Evaluation = require "gcm.engine.evaluation"
local PushedInput = require "gcm.engine.pushed_input"
local names = require "gcm.counters.names"
local runtime = require "gcm.script.runtime"
local session = require "gcm.engine.session"
local tables = require "gcm.util.tables"
local wants = require "gcm.record.wants"

---Other raw types, such as a log's, come by themselves or not at all.
---@param name string
---@return boolean
local function can_be_asked_for(name)
  if wants.of_runtime(name) or name:find("^[%l%d_]+:[%w_*]+$") then
    return true
  end
  return name:find("^[%a][%w-]*$") ~= nil and name ~= "iteration" and names.parse({ name }) ~= nil
end

---@param _ string[]
---@param answer fun(needs: {events: string[], stacks: boolean, runtimes: table})
return function(_, answer)
  local evaluation <close> = Evaluation.open(PushedInput.new(), session.settings)
  evaluation:build(session.loaded[1] and session.metrics() or {})
  evaluation:check_params()
  local events, stacks = {}, false
  local function consider(evaluator)
    for _, subscription in ipairs(evaluator.subscriptions) do
      events[subscription.pattern] = can_be_asked_for(subscription.pattern) or nil
    end
    for _, counter in ipairs(evaluator.counters or {}) do
      events[counter] = true
    end
  end
  for _, metric in ipairs(evaluation.metrics) do
    consider(metric)
  end
  for _, adapter in ipairs(evaluation.adapters) do
    if not adapter.definition.shipped then
      consider(adapter)
    end
  end
  for marker in (session.settings.iteration or ""):gmatch("[^,%s]+") do
    events[marker] = can_be_asked_for(marker) or nil
  end
  for _, declaration in ipairs(evaluation.declarations) do
    stacks = stacks or declaration.kind == "stacks"
  end
  answer({ events = tables.sorted_keys(events), stacks = stacks, runtimes = runtime.own() })
end

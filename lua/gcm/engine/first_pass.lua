-- The first pass over a recording: finds its iterations, and which of its files tells about which
-- process's pauses.
local Evaluation = require "gcm.engine.evaluation"
local copies = require "gcm.script.copies"
local events = require "gcm.native.events"
local failure = require "gcm.script.failure"
local recording = require "gcm.native.recording"
local tables = require "gcm.util.tables"
local uniform = require "gcm.script.uniform"

local first_pass = {}

---@param inputs gcm.Input[]
---@return boolean
local function has_rivals(inputs)
  local first
  for _, input in ipairs(inputs) do
    if input.rank > 0 and first and input.rank ~= first then
      return true
    end
    first = input.rank > 0 and input.rank or first
  end
  return false
end

---@alias gcm.Claim {input: integer, pid?: integer, runtime?: string, pauses?: boolean}

---@param m gcm.Metric
---@param claims table<string, gcm.Claim>
local function gather_claims(m, claims)
  ---@param e gcm.Pause|gcm.Collection
  local function claim(e)
    local input = events.current_input()
    if input then
      local key = ("%d %s"):format(input, e.pid)
      claims[key] = claims[key] or { input = input, pid = e.pid, runtime = e.runtime }
      claims[key].pauses = claims[key].pauses or e.event == "gc.pause"
    end
  end
  m:on("gc.pause", claim)
  m:on("gc.collection", claim)
end

---A file that knows no pid may be about any process of its runtime.
---@param claim gcm.Claim
---@param claims table<string, gcm.Claim>
---@param inputs gcm.Input[]
---@return gcm.Claim
local function best_rival(claim, claims, inputs)
  ---@param one gcm.Claim
  ---@return integer
  local function worth(one)
    return inputs[one.input].rank + (one.pauses and 10 or 0)
  end
  local best = claim
  for _, key in ipairs(tables.sorted_keys(claims)) do
    local rival = claims[key]
    local same = rival.runtime == claim.runtime and (rival.pid == claim.pid or not rival.pid or not claim.pid)
    if same and worth(rival) > worth(best) and inputs[rival.input].rank ~= inputs[claim.input].rank then
      best = rival
    end
  end
  return best
end

---@param plan gcm.Plan
---@param claims table<string, gcm.Claim>
---@param inputs gcm.Input[]
local function settle_claims(plan, claims, inputs)
  for _, key in ipairs(tables.sorted_keys(claims)) do
    local claim = claims[key]
    local best = best_rival(claim, claims, inputs)
    if best ~= claim then
      local pid = claim.pid or best.pid
      table.insert(plan.muted, claim)
      table.insert(
        plan.notes,
        ("The pauses of %s are taken from %s; %s reports them too."):format(
          pid and "process " .. pid or "the process",
          inputs[best.input].path,
          inputs[claim.input].path
        )
      )
    end
  end
end

---@param m gcm.Metric
---@param iterations table[]
local function gather_iterations(m, iterations)
  m:on("iteration", function(e)
    if e.start and e.duration then
      local iteration = copies.copy(e)
      iteration.ordinal = #iterations
      iterations[#iterations + 1] = setmetatable(iteration, nil)
    end
  end)
end

---@param iterations table[]
---@param warmup? integer
local function number_iterations(iterations, warmup)
  table.sort(iterations, function(a, b)
    return a.start < b.start or (a.start == b.start and a.ordinal < b.ordinal)
  end)
  local seen = {}
  for _, iteration in ipairs(iterations) do
    local series = ("%s\0%s"):format(iteration.name, iteration.pid)
    seen[series] = (seen[series] or 0) + 1
    iteration.ordinal = seen[series]
    iteration.warmup = iteration.warmup or iteration.ordinal <= (warmup or 0)
  end
end

---Whether the open recording needs a first pass.
---@param evaluation gcm.Evaluation
---@return boolean
function first_pass.is_needed(evaluation)
  return not evaluation.input.follow
    and (evaluation.settings.by.iteration or has_rivals(recording.describe().inputs))
end

---@param input gcm.RunInput
---@param settings gcm.Settings
---@return gcm.Plan
function first_pass.run(input, settings)
  local unscoped = setmetatable({ by = {}, pids = {}, from = false, to = false }, { __index = settings })
  local evaluation <close> = Evaluation.open(input, unscoped)
  local inputs = recording.describe().inputs
  local plan, claims = { iterations = {}, muted = {}, notes = {} }, {}
  local iterations = plan.iterations

  ---@param m gcm.Metric
  local function build(m)
    if settings.by.iteration then
      gather_iterations(m, iterations)
    end
    if has_rivals(inputs) then
      gather_claims(m, claims)
    end
  end
  evaluation:build({ { kind = "metric", name = "first-pass", build = build, shipped = true } })
  evaluation:start()
  evaluation:read()

  if settings.by.iteration and not iterations[1] and not evaluation.partial then
    local why = (evaluation.lacks.iteration or {})[""] or uniform.iteration.advice
    failure.input("%s: has no iterations for --by iteration; %s", input.name, why)
  end
  number_iterations(iterations, settings.warmup)
  settle_claims(plan, claims, inputs)
  return plan
end

return first_pass

-- The `a` of an adapter, and which adapters a recording needs.
local Evaluator = require "gcm.script.evaluator"
local definitions = require "gcm.script.definitions"
local failure = require "gcm.script.failure"
local handle = require "gcm.script.handle"
local library = require "gcm.script.library"
local recording = require "gcm.native.recording"
local tables = require "gcm.util.tables"
local types = require "gcm.native.types"

---@class gcm.AdapterEvaluator: gcm.BaseEvaluator
---@field decides? boolean it has said for itself what the recording supplies
local Adapter = Evaluator.extend { "wants", "supplies", "lacks", "finish" }

Adapter.finish = Evaluator.flush

---@param _ gcm.AdapterEvaluator?
---@param name string
---@return boolean
function Adapter.wants(_, name)
  return select(2, types.status(name)) or false
end

---Pushed events may imitate any kind of input, so every adapter gets them; but one that is meant for
---some kinds has a say only if it reads one of their raw types.
---@return boolean
function Adapter:applies()
  if not self.evaluation.input.pushed or not self.definition.options.kinds then
    return true
  end
  return tables.any(self.subscriptions, function(subscription)
    local pattern = subscription.pattern
    return not definitions.events[pattern] and pattern ~= "*" and self:has(pattern)
  end)
end

---@param name string
function Adapter:supplies(name)
  self.decides = true
  if self:applies() then
    types.supply(name)
  end
end

---@param name string
---@param why string
---@param field? string
function Adapter:lacks(name, why, field)
  local lacks = self.evaluation.lacks
  self.decides = true
  if self:applies() then
    lacks[name] = lacks[name] or {}
    lacks[name][field or ""] = lacks[name][field or ""] or why
  end
end

---An adapter that says nothing supplies what it emits if the recording has what it reads.
function Adapter:settle()
  if self.decides then
    return
  end
  for _, subscription in ipairs(self.subscriptions) do
    if self:has(subscription.pattern) then
      for _, name in ipairs(self.definition.options.emits) do
        self:supplies(name)
      end
    end
  end
end

---@param definition gcm.Defined
---@return boolean
local function is_needed(definition)
  for _, name in ipairs(definition.options.emits) do
    if not definitions.events[name] then
      local hint = failure.suggest(name, tables.sorted_keys(definitions.events))
      failure.usage("the adapter %s emits `%s`, which no gcm.event declares%s", definition.name, name, hint)
    elseif Adapter.wants(nil, name) then
      return true
    end
  end
  return false
end

---Builds the adapters whose events are wanted, and then those that they want in turn.
---@param evaluation gcm.Evaluation
---@return gcm.AdapterEvaluator[]
function Adapter.build_needed(evaluation)
  local kinds, built, adapters = {}, {}, {}
  for _, input in ipairs(recording.describe().inputs) do
    kinds[input.kind] = true
  end
  local candidates = library.adapters(kinds)
  repeat
    local before = #adapters
    for _, definition in ipairs(candidates) do
      if not built[definition] and is_needed(definition) then
        built[definition] = true
        if definition.options.stage then
          recording.ask_for_stage(definition.options.stage)
        end
        table.insert(adapters, Evaluator.new(Adapter, definition, evaluation))
        definition.build(handle.of(adapters[#adapters]))
      end
    end
  until #adapters == before
  return adapters
end

return Adapter

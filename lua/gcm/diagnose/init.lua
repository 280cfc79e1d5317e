-- The rules of the metric `diagnose`. docs/guide/diagnose.md says how to write one.
local diagnose = {}

---@class gcm.RuleFinding
---@field evidence string
---@field rule? string filled in by the metric
---@field advice? string
---@field severity? "problem"|"note" a problem by default
---@field cost? integer ns
---@field start? integer
---@field explains? string[] the rules whose findings are its symptoms

---A check gives a finding; or nothing if all is well; or nil and why the trace cannot tell; or false if
---the rule does not apply to this runtime.
---@alias gcm.RuleCheck fun(heap: gcm.Heap): gcm.RuleFinding|false|nil, string?

---@class gcm.Rule
---@field kind "rule"
---@field name string
---@field build fun(m: gcm.Metric): gcm.RuleCheck

-- Of findings that cost the same, the earlier rule's comes first.
local SHIPPED = {
  "leak",
  "metaspace",
  "heap-too-small",
  "large-objects",
  "explicit-gc",
  "out-of-memory",
  "evacuation-failure",
  "allocation-stall",
  "full-gc",
  "long-pause",
  "overhead",
  "heap-dump",
}

---@type gcm.Rule[]
local own = {}

---Adds a rule, or replaces the shipped one of that name.
---@param name string
---@param build fun(m: gcm.Metric): gcm.RuleCheck called like a metric's function
---@return gcm.Rule
function diagnose.rule(name, build)
  if type(name) ~= "string" or type(build) ~= "function" then
    error("diagnose.rule takes a name and a function", 2)
  end
  table.insert(own, { kind = "rule", name = name, build = build })
  return own[#own]
end

---@return gcm.Rule[]
function diagnose.rules()
  local rules, place = {}, {}
  for index, name in ipairs(SHIPPED) do
    rules[index] = { kind = "rule", name = name, build = require("gcm.diagnose.rules." .. name) }
    place[name] = index
  end
  for _, rule in ipairs(own) do
    place[rule.name] = place[rule.name] or #rules + 1
    rules[place[rule.name]] = rule
  end
  return rules
end

return diagnose

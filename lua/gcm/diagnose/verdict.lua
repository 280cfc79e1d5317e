-- Runs the rules on the heaps of one scope, and puts their findings in order.
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

local verdict = {}

---@class gcm.RuleOutcome
---@field rule string
---@field outcome "problem"|"note"|"passed"|"unchecked"|"not applicable"
---@field why? string that it is unchecked
---@field finding? gcm.RuleFinding

---@param finding gcm.RuleFinding
---@param other? gcm.RuleFinding
---@return boolean
local function is_worse(finding, other)
  if not other or finding.severity ~= other.severity then
    return not other or finding.severity == "problem"
  end
  return (finding.cost or 0) > (other.cost or 0)
end

---@param name string
---@param finding any
---@return gcm.RuleFinding
local function checked(name, finding)
  local severity = type(finding) == "table" and (finding.severity or "problem")
  if (severity ~= "problem" and severity ~= "note") or type(finding.evidence) ~= "string" then
    error(('the rule %s must return {evidence = text, severity = "problem" or "note"}'):format(name), 0)
  end
  finding = tables.copy(finding)
  finding.rule = name
  finding.severity = severity
  return finding
end

---A rule reports the heap in which it found the worst, and says how many others there are.
---@param name string
---@param check gcm.RuleCheck
---@param heaps gcm.Heap[]
---@return gcm.RuleOutcome
function verdict.of_rule(name, check, heaps)
  local worst, worst_place, reason
  local outcome, distinct, count = "not applicable", {}, 0
  for place, heap in ipairs(heaps) do
    local finding, why = check(heap)
    if finding then
      finding = checked(name, finding)
      count = count + (distinct[finding.evidence] and 0 or 1)
      distinct[finding.evidence] = true
      if is_worse(finding, worst) then
        worst, worst_place = finding, place
      end
    elseif finding == nil and not why then
      outcome = "passed"
    elseif finding == nil and outcome ~= "passed" then
      outcome, reason = "unchecked", why
    end
  end
  if not worst then
    return { rule = name, outcome = outcome, why = outcome == "unchecked" and reason or nil }
  elseif heaps[2] then
    local key = heaps[worst_place].key
    local others = count > 1 and (", and it was found in %s"):format(text.counted(count - 1, "other")) or ""
    local which = " This is heap %d of the %d in the trace%s%s."
    worst.evidence = worst.evidence
      .. which:format(worst_place, #heaps, key ~= 0 and " (" .. key .. ")" or "", others)
  end
  return { rule = name, outcome = worst.severity, finding = worst }
end

---The findings that a finding explains, directly or through others.
---@param finding gcm.RuleFinding
---@param by_rule table<string, gcm.RuleFinding>
---@param found table<gcm.RuleFinding, true>
---@return table<gcm.RuleFinding, true> found
local function symptoms_of(finding, by_rule, found)
  for _, rule in ipairs(finding.explains or {}) do
    local symptom = by_rule[rule]
    if symptom and not found[symptom] then
      found[symptom] = true
      symptoms_of(symptom, by_rule, found)
    end
  end
  return found
end

---@param findings gcm.RuleFinding[] causes first
---@param by_rule table<string, gcm.RuleFinding>
local function refer_to_causes(findings, by_rule)
  local has_cause = {}
  for _, finding in ipairs(findings) do
    for symptom in pairs(symptoms_of(finding, by_rule, {})) do
      if finding.severity == "problem" and not has_cause[symptom] and symptom ~= finding then
        has_cause[symptom] = true
        local rest = symptom.advice and " " .. symptom.advice or ""
        symptom.advice = ("This may follow from %s, so see to that first.%s"):format(finding.rule, rest)
      end
    end
  end
end

---A cause ranks as high as the costliest of its symptoms, and comes ahead of them. One that has no cost
---of its own, such as a leak, is given theirs.
---@param outcomes gcm.RuleOutcome[]
---@return gcm.RuleFinding[] findings most important first
function verdict.in_order(outcomes)
  local findings, by_rule = {}, {}
  for _, outcome in ipairs(outcomes) do
    findings[#findings + 1] = outcome.finding
    by_rule[outcome.rule] = outcome.finding
  end
  local ranks = {}
  for place, finding in ipairs(findings) do
    local cost, symptoms = finding.cost or 0, 0
    for symptom in pairs(symptoms_of(finding, by_rule, {})) do
      cost = math.max(cost, symptom.cost or 0)
      symptoms = symptoms + 1
    end
    ranks[finding] = { finding.severity == "problem" and 1 or 0, cost, symptoms, -place }
  end
  for _, finding in ipairs(findings) do
    if not finding.cost and ranks[finding][2] > 0 then
      finding.cost = ranks[finding][2]
    end
  end
  table.sort(findings, function(a, b)
    for index, rank in ipairs(ranks[a]) do
      if rank ~= ranks[b][index] then
        return rank > ranks[b][index]
      end
    end
    return false
  end)
  refer_to_causes(findings, by_rule)
  return findings
end

---Says what was checked and found in order, and what could not be checked.
---@param outcomes gcm.RuleOutcome[]
---@return string
function verdict.summary(outcomes)
  local names = { problem = {}, note = {}, passed = {}, ["not applicable"] = {} }
  local reasons, unchecked = {}, {}
  for _, outcome in ipairs(outcomes) do
    local why = outcome.why
    if why and not unchecked[why] then
      unchecked[why] = {}
      table.insert(reasons, why)
    end
    table.insert(why and unchecked[why] or names[outcome.outcome], outcome.rule)
  end
  local passed = table.concat(names.passed, ", ")
  local sentences = {}
  if not names.problem[1] then
    table.insert(
      sentences,
      names.note[1] and "Nothing else was found wrong with the collector."
        or "Nothing wrong was found with the collector."
    )
  end
  if names.passed[1] then
    table.insert(sentences, ("Checked and passed: %s."):format(passed))
  end
  for _, why in ipairs(reasons) do
    table.insert(sentences, ("Not checked: %s, as %s."):format(table.concat(unchecked[why], ", "), why))
  end
  return table.concat(sentences, " ")
end

return verdict

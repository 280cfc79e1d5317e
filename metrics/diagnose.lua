local diagnose = require "gcm.diagnose"
local follow = require "gcm.diagnose.follow"
local gcm = require "gcm"
local verdict = require "gcm.diagnose.verdict"

local FINDING = { "rule", "severity", "start:time", "cost:ns", "evidence", "advice" }
local OUTCOME = { "rule", "outcome", "why" }

return gcm.metric("diagnose", "What is wrong with the collector, and what to try", function(m)
  m:needs("gc.collection")
  local problems = m:sum("diagnosis.problems", "count", { help = "findings that are problems" })
  local diagnosis = m:table("diagnosis", { columns = FINDING, findings = true, help = "worst first" })
  local checked = m:table("diagnosis.rules", { columns = OUTCOME, top = 100, help = "what each rule gave" })
  local heaps_of = follow(m)
  local rules, checks = diagnose.rules(), {}
  for index, rule in ipairs(rules) do
    checks[index] = rule.build(m)
  end

  m:finish(function(scope)
    local heaps, outcomes = heaps_of(scope), {}
    if heaps[1] then
      for index, rule in ipairs(rules) do
        outcomes[index] = verdict.of_rule(rule.name, checks[index], heaps)
        checked:add(outcomes[index])
      end
      for _, finding in ipairs(verdict.in_order(outcomes)) do
        diagnosis:add(finding)
        problems:add(finding.severity == "problem" and 1 or 0)
      end
      m:note(verdict.summary(outcomes))
    elseif scope.total and m:has("gc.collection") then
      m:note("Nothing wrong was found with the collector: it did not run.")
    end
  end)
end)

local diagnose = require "gcm.diagnose"
local follow = require "gcm.diagnose.follow"
local gcm = require "gcm"
local verdict = require "gcm.diagnose.verdict"

local COLUMNS = { "rule", "severity", "start:time", "cost:ns", "evidence", "advice" }

return gcm.metric("diagnose", "What is wrong with the collector, and what to try", function(m)
  m:needs("gc.collection")
  local problems = m:sum("diagnosis.problems", "count", { help = "findings that are problems" })
  local diagnosis =
    m:table("diagnosis", { columns = COLUMNS, findings = true, help = "most important first" })
  local checked = m:table(
    "diagnosis.rules",
    { columns = { "rule", "outcome", "why" }, top = 100, help = "what each rule gave" }
  )

  local heaps_of = follow(m)
  local rules, checks = diagnose.rules(), {}
  for index, rule in ipairs(rules) do
    checks[index] = rule.build(m)
  end

  m:finish(function(scope)
    local heaps, outcomes = heaps_of(scope), {}
    if not heaps[1] then
      if scope.total and m:has("gc.collection") then
        m:note("Nothing wrong was found with the collector: it never ran.")
      end
      return
    end
    for index, rule in ipairs(rules) do
      outcomes[index] = verdict.of_rule(rule.name, checks[index], heaps)
      checked:add(outcomes[index])
    end
    problems:add(0)
    for _, finding in ipairs(verdict.in_order(outcomes)) do
      diagnosis:add(finding)
      problems:add(finding.severity == "problem" and 1 or 0)
    end
    m:note(verdict.summary(outcomes))
  end)
end)

-- What a budget adds to a test under pytest and JUnit 5, the first test's start of gcm included.
local runners = require "spec.suites.plugins.runners"
local shell = require "spec.support.shell"

local TESTS = 100
local BUDGETS = '"alloc.bytes < 1MB", "pause.max < 1s"'

local PYTHON = [[
import pytest
@pytest.mark.parametrize("number", range(%d))
%s
def test_nothing(number): pass
]]
local JAVA = "class %s { @org.junit.jupiter.api.RepeatedTest(%d) %s void nothing() {} }"

return function(bench)
  bench.run("make -s packages BUILD=" .. shell.build)
  local directory = runners.install(table.concat({
    shell.file("test_plain.py", PYTHON:format(TESTS, "")),
    shell.file("test_budget.py", PYTHON:format(TESTS, ("@pytest.mark.gcm_budget(%s)"):format(BUDGETS))),
    shell.file("Plain.java", JAVA:format("Plain", TESTS, "")),
    shell.file("Budget.java", JAVA:format("Budget", TESTS, ("@gcm.junit.GcmBudget({%s})"):format(BUDGETS))),
  }, " "))
  local function fastest(command)
    local best = math.huge
    for _ = 1, 3 do
      local line = "a=$(date +%%s%%N); (%s) >/dev/null; echo $(($(date +%%s%%N) - a))"
      best = math.min(best, tonumber((bench.run(line:format(runners.within(directory, command))))))
    end
    return best / 1e6
  end
  for _, row in ipairs {
    { "pytest", runners.pytest("test_plain.py"), runners.pytest("test_budget.py") },
    { "JUnit 5", runners.junit("", "-c Plain"), runners.junit("", "-c Budget") },
  } do
    local plain, with_budget = fastest(row[2]), fastest(row[3])
    local line = "%s, %d empty tests: %.0f ms, and %.0f ms with budgets: %.1f ms more for each"
    print(line:format(row[1], TESTS, plain, with_budget, (with_budget - plain) / TESTS))
  end
end

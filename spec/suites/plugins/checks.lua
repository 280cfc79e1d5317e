-- The plugins and the protocol's examples, under their frameworks' own runners.
local runners = require "spec.suites.plugins.runners"
local shell = require "spec.support.shell"

local HERE = "spec/suites/plugins/"
local directory

---Every test that is named to fail does, and no other.
local function check_names(outcomes, count)
  local seen = 0
  for name, failure in pairs(outcomes) do
    assert((failure ~= false) == (name:find("fails") ~= nil), name .. ": " .. tostring(failure))
    seen = seen + 1
  end
  assert.equal(count, seen)
end

describe("the plugins", function()
  setup(function()
    local own = ("%stest_cases.py %sCases.java %scollected.lua"):format(HERE, HERE, HERE)
    directory = runners.install(own .. " examples/pytest/* examples/junit/* examples/*-test/*")
  end)

  it("fail a test in pytest's report, with the evidence", function()
    local outcomes = runners.outcomes(directory, runners.pytest("test_cases.py test_orders.py"))
    check_names(outcomes, 18)
    assert.matches("alloc.bytes is 9.5%d MiB, but.*churn %(test_cases.py:", outcomes.test_fails_on_garbage)
    assert.matches("pause.max is .* generation 2.*of CPU time", outcomes.test_fails_on_a_pause)
    assert.matches("cannot check `threads.running", outcomes.test_fails_on_the_unknown)
    assert.matches("collected is 1", outcomes.test_fails_on_an_own_metric)
    assert.matches("'own' == 'reason'", outcomes.test_fails_by_itself)
  end)

  it("give each test its own figures under pytest-xdist", function()
    check_names(runners.outcomes(directory, runners.pytest("-n 2 test_cases.py")), 16)
  end)

  it("fail a test in JUnit's report, with the evidence", function()
    local outcomes = runners.outcomes(directory, runners.junit("", "-c Cases -c OrdersTest"))
    check_names(outcomes, 16)
    assert.matches("alloc.bytes is 477 MiB, but must be.*Cases.churn%(Cases.java", outcomes.failsOnGarbage)
    assert.matches("pause.max is .*System.gc", outcomes.failsOnAPause)
    assert.matches("cannot check `threads.running", outcomes.failsOnTheUnknown)
    assert.matches("collected is 1", outcomes.failsOnAnOwnMetric)
    assert.matches("reason", outcomes.failsByItself)
  end)

  it("give concurrent JUnit tests their own bytes, and say that pauses are the process's", function()
    local concurrent = "-Djunit.jupiter.execution.parallel.enabled=true "
      .. "-Djunit.jupiter.execution.parallel.mode.default=concurrent"
    local chosen = "-m 'Cases#blockIsExact' -m 'Cases#failsOnGarbage' -m 'Cases#failsOnAnOwnMetric'"
    local outcomes = runners.outcomes(directory, runners.junit(concurrent, chosen))
    check_names(outcomes, 6)
    assert.matches("gc.collection is the whole process", outcomes.failsOnAnOwnMetric)
  end)

  it("hold a pytest test to its baseline", function()
    local function run(size, option)
      local command = ("SIZE=%d %s"):format(size, runners.pytest("test_cases.py::test_sized " .. option))
      return runners.outcomes(directory, command).test_sized
    end
    assert.matches("there is no baseline", run(100000, "--gcm-baseline py"))
    assert.is_false(run(100000, "--gcm-save-baseline py"))
    assert.is_false(run(101000, "--gcm-baseline py"))
    assert.matches("worse than the baseline: alloc.bytes", run(125000, "--gcm-baseline py"))
  end)

  it("hold a JUnit test to its baseline", function()
    local function run(properties)
      return runners.outcomes(directory, runners.junit(properties, "-m 'Cases#sized'")).sized
    end
    assert.is_false(run("-Dgcm.saveBaseline=java"))
    assert.is_false(run("-Dgcm.baseline=java"))
    assert.matches("worse than the baseline: alloc.bytes", run("-Dgcm.baseline=java -Dsize=125000"))
  end)

  it("fail a test when gcm is not on PATH", function()
    local command = "PATH=/nowhere /usr/bin/" .. runners.pytest("test_cases.py::test_sized")
    assert.matches("cannot run `gcm`", runners.outcomes(directory, command).test_sized)
  end)

  local EXAMPLES = {
    go = { file = "budget_test.go", command = "go test budget_test.go" },
    node = { file = "orders.test.mjs", command = "node --test orders.test.mjs" },
  }
  for program, example in pairs(EXAMPLES) do
    it("have a short equivalent for " .. program, function()
      if shell.run("command -v " .. program).status ~= 0 then
        return pending(program .. " is not installed")
      end
      local ran = shell.run(runners.within(directory, example.command))
      assert(ran.status == 0, ran.out .. ran.err)
      local heavier = ("sed -i 's/1000/200000/' %s && %s"):format(example.file, example.command)
      ran = shell.run(runners.within(directory, heavier))
      assert.equal(1, ran.status)
      assert.matches("over budget: alloc.bytes is", ran.out)
    end)
  end
end)

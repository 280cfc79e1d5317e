local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local EVENTS = { scripts.pause(0, 1) }
local TRACE = "spec/fixtures/usdt/cpython.data"

describe("a script", function()
  it("has no files, processes or C modules", function()
    for _, attempt in ipairs({
      'io.open("README.md")',
      'os.execute("true")',
      'require("io").open("README.md")',
      'require("gcm.native.files").list(".")',
      'require("gcm.script.sandbox").run_file("README.md")',
      "load(string.dump(function() end))()",
      'getmetatable("").__index.format = nil',
    }) do
      assert.is_string(scripts.failure(attempt, EVENTS), attempt)
    end
  end)

  it("cannot require the engine's or the command's modules", function()
    for _, module in ipairs({ "gcm.cli.console", "gcm.engine.session", "gcm.result.budget", "gcm.record" }) do
      assert.matches("is private to gcm", scripts.failure(("require %q"):format(module), EVENTS))
    end
    assert.matches("no module `argparse`", scripts.failure('require "argparse"', EVENTS))
  end)

  it("reaches nothing of the engine through what it is given", function()
    local body = [[local given = { m, m:sum("a", "ns"), m:table("b"), m:table("c", { top = 1, sort = "x" }) }
      local keyed = m:table("d", { by = "tid" })
      given[5], given[6] = keyed, keyed:sum("n", "ns")
      given[7], given[8] = m:derived("e", "ns", function() end), given[2]:observe("gc.pause", 1)
      for _, object in ipairs(given) do
        assert(not getmetatable(object) and not object.evaluation and not object.metric)
        for name, value in next, object do assert(type(value) == "function", name) end
      end
      m:note(#given .. " objects")]]
    assert.same({ "8 objects" }, scripts.run(body, EVENTS).results[1].notes)
  end)

  it("cannot drop a budget", function()
    local body = [[pcall(function() m.evaluation.settings.budgets = {} end)
      m:sum("x", "count"):observe("*", 1)]]
    assert.equal(1, shell.gcm("eval", body, TRACE, "--budget", "x < 1").status)
  end)

  it("has files when the host allows it", function()
    local result = scripts.run([[m:note(io.open("LICENSE"):read(3))]], EVENTS, { unrestricted = true })
    assert.same({ "MIT" }, result.results[1].notes)
  end)

  it("is bounded in time, whatever it catches", function()
    local forever = [[m:on("gc.pause", function()
        while true do pcall(coroutine.wrap(function() while true do end end)) end end)]]
    assert.matches("time limit has passed", scripts.failure(forever, EVENTS, { time_limit = 0.05 }))
  end)

  it("is bounded in memory", function()
    local hoard = [[m:on("gc.pause", function() local t = {} for i = 1, 1e9 do t[i] = {} end end)]]
    assert.matches("out of memory", scripts.failure(hoard, EVENTS, { memory_limit = 4 << 20 }))
  end)

  it("is bounded in what it has its instruments hold", function()
    for _, hoard in ipairs({
      [[local x = m:sum("x", "count", { by = "key" }) for i = 1, 2000 do x:add(1, i .. ("k"):rep(1e4)) end]],
      [[local x = m:histogram("x", "count") for i = 1, 600000 do x:add(1.001 ^ i) end]],
    }) do
      local body = hoard:gsub("for .*", 'm:on("gc.pause", function() %0 error("was not stopped") end)')
      local why = scripts.failure(body, EVENTS, { memory_limit = 4 << 20 })
      assert.matches("raise that with %-%-memory%-limit", why)
    end
  end)

  it("ends the command if the time limit finds it stuck in a pattern match", function()
    local stuck = scripts.metric([[m:on("*", function() (("a"):rep(1e4)):find(".-.-.-.-b") end)]])
    local script = shell.file("stuck.lua", stuck.source)
    for _, traces in ipairs({ { TRACE }, { TRACE, TRACE, "--jobs", "2" } }) do
      local ran = shell.gcm("run", script, "--time-limit", "0.9s", table.unpack(traces))
      assert.equal(2, ran.status)
      assert.matches("time limit has passed", ran.err)
    end
  end)

  it("requires modules beside it and on GCM_PATH, but none from the current directory", function()
    local own, path, current = shell.directory(), shell.directory(), shell.directory()
    shell.write(own .. "/beside.lua", "return 2")
    shell.write(path .. "/common.lua", "return 3")
    shell.write(current .. "/here.lua", "return 5")
    local function run(modules)
      shell.write(own .. "/x.lua", scripts.metric(('m:sum("x", "count"):add(%s)'):format(modules)).source)
      local command = shell.command("run", own .. "/x.lua", "-", "--format", "csv")
      return shell.run(("(cd %s && GCM_PATH=:%s %s) < %s"):format(current, path, command, TRACE))
    end
    assert.matches("x,6,count", run('require "beside" * require "common"').out)
    assert.matches("no module `here`", run('require "here"').err)
  end)

  it("on GCM_PATH is run by its name", function()
    local path = shell.file("mine.lua", scripts.metric([[m:sum("x", "count"):observe("gc.pause", 1)]]).source)
    local prefix = "GCM_PATH=" .. path:match("^(.*)/") .. " "
    assert.matches("x +402", shell.run(prefix .. shell.command("run", "test", TRACE)).out)
    assert.matches("test +A test", shell.run(prefix .. shell.command("list")).out)
  end)
end)

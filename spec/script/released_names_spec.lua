-- The names that scripts and hosts of earlier releases use.
local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local FIXTURES = "spec/fixtures/"
local EVENTS = { scripts.pause(0, 1) }

describe("a script", function()
  -- Each module, and one of its functions; false where the module itself is a function.
  for module, member in pairs({
    ["gcm"] = "metric",
    ["gcm.json"] = "decode",
    ["gcm.phases"] = "new",
    ["gcm.scheduler"] = "basis",
    ["gcm.memo"] = false,
    ["gcm.jvmlog.records"] = "new",
    ["gcm.jvmlog.timeline"] = false,
    ["gcm.kernel_text.events"] = "new",
    ["gcm.kernel_text.payload"] = "read",
    ["gcm.why.collectors"] = "follow",
    ["gcm.why.findings"] = "new",
    ["gcm.why.pauses"] = false,
    ["gcm.why.quota"] = "follow",
    ["gcm.why.rivals"] = "name",
    ["gcm.why.samples"] = "follow",
    ["gcm.why.split"] = false,
    ["gcm.why.straggler"] = false,
    ["gcm.why.surroundings"] = false,
    ["gcm.why.verdict"] = "sentence",
  }) do
    it("can require " .. module, function()
      local body = ("m:note(type((require %q)%s))"):format(module, member and "." .. member or "")
      assert.same({ "function" }, scripts.run(body, EVENTS).results[1].notes)
    end)
  end
end)

describe("a host", function()
  it("can require its modules", function()
    assert.is_function(require("gcm").run)
    assert.is_function(require("gcm.core").new)
    assert.is_not_nil(require "gcm.busted")
    assert.equal("table", type(require "gcm.phases"))
    assert.equal("db (7)", require("gcm.scheduler").label("db", 7))
  end)

  it("can drive an engine of its own", function()
    local engine <close> = require("gcm").engine({ "pause" }, {})
    assert(engine:push("gc.pause", { time = 9, start = 2, duration = 7 }))
    assert(engine:finish())
    assert.is_true(engine:check("pause.max <= 7ns"))
    assert.is_nil((engine:check("pause.max < 7ns")))
  end)

  it("finds the definitions for editors in lua/meta", function()
    for _, name in ipairs({ "script", "events", "source", "result" }) do
      assert.matches("^%-%-%-@meta", shell.read("lua/meta/" .. name .. ".lua"))
    end
  end)
end)

describe("a definition on GCM_PATH", function()
  local ADAPTER = 'return require("gcm").adapter(%q, { emits = { %q } }, function() end)'
  local SOURCE = 'return require("gcm").source(%q, { detect = function() end }, function() end)'

  -- Each shipped adapter, and a trace whose events it would otherwise supply.
  for name, case in pairs({
    ["collectors"] = { "gc.thread", "causes/jvm-nothing.data" },
    ["cpython"] = { "gc.pause", "causes/python-nothing.data" },
    ["dotnet"] = { "gc.pause", "dotnet/net10-workstation.nettrace" },
    ["go-gctrace"] = { "gc.pause", "go/go126-basic.log" },
    ["go-trace"] = { "gc.pause", "go/go122-basic.trace.gz" },
    ["iteration"] = { "iteration", "dotnet/net10-workstation.nettrace" },
    ["jfr"] = { "gc.collection", "jfr/jdk11-g1.jfr.gz" },
    ["jvmlog"] = { "gc.pause", "jvmlog/jdk25-g1-brief.log" },
    ["samples"] = { "memory.usage", "causes/jvm-nothing.data/samples.gz" },
    ["usdt"] = { "gc.pause", "usdt/cpython.data" },
    ["v8-log"] = { "gc.pause", "v8/node20-basic.log" },
    ["v8-trace"] = { "gc.pause", "v8/node20-basic.trace.json" },
  }) do
    it("replaces the shipped adapter " .. name, function()
      local type, trace = table.unpack(case)
      local text = ADAPTER:format(name, type)
      local dump = shell.command("dump", "--event", type, FIXTURES .. trace)
      assert.is_not.equal("", shell.run(dump).out)
      assert.equal("", shell.run(("GCM_PATH=%s %s"):format(shell.file("own.lua", text), dump)).out)
    end)
  end

  for name, trace in pairs({
    ["cpython-log"] = "causes/python-nothing.data/python.log.gz",
    ["ftrace-text"] = "perftext/marker.tracefs.txt.gz",
    ["gcm-samples"] = "causes/jvm-nothing.data/samples.gz",
    ["go-gctrace"] = "go/go126-basic.log",
    ["jvm-log"] = "jvmlog/jdk25-g1-brief.log",
    ["jvm8-log"] = "jvmlog/jdk8-parallel.log",
    ["perf-script"] = "perftext/sched.script.txt.gz",
    ["v8-log"] = "v8/node20-basic.log",
  }) do
    it("replaces the shipped source " .. name, function()
      local text = SOURCE:format(name)
      local events = shell.command("events", FIXTURES .. trace)
      assert.matches(": " .. name .. ",", shell.run(events).out, 1, true)
      local replaced = shell.run(("GCM_PATH=%s %s"):format(shell.file("own.lua", text), events))
      assert.is_nil(replaced.out:find(": " .. name .. ",", 1, true))
    end)
  end
end)

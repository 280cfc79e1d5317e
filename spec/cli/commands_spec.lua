local shell = require "spec.support.shell"

local TRACE = "spec/fixtures/usdt/cpython.data" -- 402 collections

describe("gcm", function()
  it("has help with examples for every command", function()
    local commands = 0
    for name in shell.gcm("--help").out:match("Commands:(.-)\n\n"):gmatch("\n +(%l+)") do
      assert.matches("Usage: gcm " .. name .. ".*Examples:", shell.gcm(name, "--help").out)
      commands = commands + 1
    end
    assert.is_true(commands >= 6)
    assert.matches("^gcm %d+%.%d+%.%d+\n$", shell.gcm("--version").out)
    assert.equal(2, shell.gcm("frobnicate").status)
  end)

  it("reports only the metrics that a trace can feed", function()
    local names = {}
    for _, metric in ipairs(shell.json("report", TRACE).metrics) do
      names[metric.name] = true
    end
    assert.same({ true, true }, { names.pause, names.gc, names.memory })
  end)

  it("lists raw and uniform events with their fields", function()
    local listing = shell.gcm("events", TRACE).out
    assert.matches("402  gc.pause\n +start:time duration:ns", listing)
    assert.matches("402  sdt_python:gc__start\n[^\n]*arg1", listing)
  end)

  it("dumps events in time order, with addresses in hex", function()
    local events = shell.dump("sdt_python:*", TRACE)
    assert.equal(804, #events)
    assert.matches("^0x%x+$", events[1].__probe_ip)
    for i = 2, #events do
      assert.is_true(events[i].time >= events[i - 1].time)
    end
  end)

  it("lists every shipped metric, and one's parameters", function()
    local listing = shell.gcm("list").out
    for name in shell.run("ls metrics").out:gmatch("(%S+)%.lua") do
      assert.matches("\n" .. name .. " ", "\n" .. listing, 1, true)
    end
    assert.matches("%-%-set top +default 5", shell.gcm("list", "pause").out)
  end)

  it("starts a script that runs and whose spec passes, and overwrites nothing #unsanitized", function()
    local stem = shell.directory() .. "/slow"
    assert.equal(0, shell.gcm("new", stem).status)
    assert.equal(0, shell.gcm("run", stem .. ".lua", TRACE).status)
    assert.matches(
      "1 success / 0 failures",
      shell.run(("lua5.4 $(command -v busted) %s_spec.lua"):format(stem)).out
    )
    assert.matches("exists already", shell.gcm("new", stem).err)
  end)
end)

describe("gcm record under sudo", function()
  it("says how the user gets to read the recording #unsanitized", function()
    local record = shell.command("record", "--own", "-o", shell.directory() .. "/t.data", "--", "true")
    assert.matches(
      "`sudo chown -R builder /",
      shell.run("USER=root SUDO_USER=builder " .. record).err,
      1,
      true
    )
    assert.not_matches("chown", shell.run("SUDO_USER=builder USER=service " .. record).err)
  end)
end)

describe("a metric's name in the wrong place", function()
  it("is pointed out when it is misspelt after another", function()
    local ran = shell.gcm("run", "pause", "whyy", "examples/trace.data")
    assert.matches(
      "`whyy` is taken for a trace: there is no metric `whyy`; the nearest is `why`",
      ran.err,
      1,
      true
    )
  end)

  it("is refused by report", function()
    local ran = shell.gcm("report", "pause", "examples/trace.data")
    assert.equal(2, ran.status)
    assert.matches("`gcm run pause TRACE`", ran.err, 1, true)
  end)
end)

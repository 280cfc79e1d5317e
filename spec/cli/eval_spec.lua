local json = require "dkjson"
local shell = require "spec.support.shell"

local LOG = "spec/fixtures/jvmlog/jdk17-g1.log"

-- The lengths of the log's pauses in ms, read off its lines.
local function logged_pauses()
  local pauses = {}
  for length in shell.read(LOG):gmatch("%[gc *%] GC%(%d+%) Pause [^\n]* ([%d.]+)ms\n") do
    table.insert(pauses, tonumber(length))
  end
  return pauses
end

local function count_over(limit)
  local count = 0
  for _, length in ipairs(logged_pauses()) do
    count = count + (length > limit and 1 or 0)
  end
  return count
end

describe("gcm eval", function()
  local COUNT = 'm:sum("long", "count"):observe("gc.pause", 1, { duration = { ">", "50ms" } }) -- a comment'

  it("runs code as a metric's function, with the flags of gcm run", function()
    assert.is_true(count_over(50) > 0)
    assert.equal(count_over(50), shell.json("eval", COUNT, LOG).results[1].values.long.value)
    assert.equal(1, shell.gcm("eval", COUNT, LOG, "--budget", "long < 1").status)
  end)

  it("gives the code's own lines in errors", function()
    assert.equal("gcm: eval:2: unexpected symbol near ')'\n", shell.gcm("eval", "x = 1\ny = )", LOG).err)
    assert.matches(
      "^gcm: eval:2: there is no event `gc.puase`",
      shell.gcm("eval", '\nm:on("gc.puase", print)', LOG).err
    )
    assert.matches("is a file; give the code first", shell.gcm("eval", LOG).err)
  end)

  it("prints an event, and its copy, as gcm dump does", function()
    local dumped = shell.gcm("dump", "-e", "gc.pause", LOG).out
    assert.equal(dumped, shell.gcm("eval", 'm:on("gc.pause", print)', LOG).err)
    assert.equal(dumped, shell.gcm("eval", 'm:on("gc.pause", function(e) print(gcm.copy(e)) end)', LOG).err)
    assert.equal('{"a":[1,2]}\n', shell.gcm("eval", "print { a = { 1, 2 } }", LOG).err)
  end)
end)

describe("gcm dump", function()
  it("takes conditions and a limit", function()
    assert.equal(count_over(50), #shell.dump("gc.pause", LOG, "--where", "duration > 50ms"))
    local between = shell.dump("gc.pause", LOG, "--where", "duration>20ms", "--where", "duration <= 50ms")
    assert.equal(count_over(20) - count_over(50), #between)
    assert.equal("Pause Full", shell.dump("gc.pause", LOG, "--where", "reason == System.gc()")[1].name)
    local first = shell.dump("gc.pause", LOG, "--limit", "2")
    assert.equal(2, #first)
    assert.near(logged_pauses()[2], first[2].duration / 1e6, 1e-6)
  end)

  for where, message in pairs({
    ["duraton > 1ms"] = "no event has a field `duraton`; the nearest is `duration`",
    ["duration > 1MB"] = "is in ns, not bytes",
    ["duration"] = "--where takes one condition",
    ["duration > 1ms and tid = 3"] = "give it again",
  }) do
    it("refuses --where " .. where, function()
      local ran = shell.gcm("dump", "--where", where, LOG)
      assert.same({ 2, "" }, { ran.status, ran.out })
      assert.matches(message, ran.err, 1, true)
    end)
  end
end)

describe("gcm events", function()
  for _, trace in ipairs({ "spec/fixtures/jvmlog/jdk8-g1.log", "examples/trace.data" }) do
    it("counts what gcm dump prints of " .. trace, function()
      local counted, dumped = {}, {}
      for _, event in ipairs(shell.json("events", trace).events) do
        counted[event.name] = event.count > 0 and event.count or nil
      end
      for name in shell.gcm("dump", trace).out:gmatch('{"event":"([^"]+)"') do
        dumped[name] = (dumped[name] or 0) + 1
      end
      assert.same(dumped, counted)
    end)
  end
end)

describe("metrics/NAME.lua", function()
  local function run_in(directory)
    local line =
      'gcm=$(realpath %s) log=$(realpath %s); cd %s && "$gcm" run metrics/pause.lua "$log" --format json'
    return json.decode(shell.run(line:format(shell.binary, LOG, directory)).out)
  end

  it("is the shipped metric, unless there is such a file", function()
    local directory = shell.directory()
    assert.equal(#logged_pauses(), run_in(directory).results[1].values["pause.count"].value)
    shell.run("mkdir " .. directory .. "/metrics")
    shell.write(directory .. "/metrics/pause.lua", 'return require("gcm").metric("own", "", function() end)')
    assert.equal("own", run_in(directory).metrics[1].name)
  end)
end)

describe("gcm report", function()
  local function report_with(name, instrument)
    local script =
      'return require("gcm").metric(%q, "Own", function(m) m:sum(%q, "count"):observe("gc.pause", 1) end)'
    local path = shell.file("own.lua", script:format(name, instrument))
    local ran = shell.run(("GCM_PATH=%s %s"):format(path, shell.command("report", LOG, "--format", "json")))
    assert.equal(0, ran.status, ran.err)
    local result = json.decode(ran.out)
    return result.results[1].values, result.warnings
  end

  it("runs the metrics on GCM_PATH, beside the shipped ones or in their place", function()
    local beside, in_place = report_with("mine", "stops"), report_with("pause", "stops")
    assert.equal(#logged_pauses(), beside.stops.value)
    assert.equal(#logged_pauses(), beside["pause.count"].value)
    assert.equal(#logged_pauses(), in_place.stops.value)
    assert.is_nil(in_place["pause.count"])
  end)

  it("leaves out, with a warning, one that takes a shipped metric's name", function()
    local values, warnings = report_with("mine", "gc.count")
    assert.is_not_nil(values["pause.count"])
    assert.matches("the metric mine on GCM_PATH is left out: .*`gc.count` is taken", warnings[1])
  end)
end)

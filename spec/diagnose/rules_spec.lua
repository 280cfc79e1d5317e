-- The rules on made-up collections, whose right diagnosis follows from how they are made.
local gcm = require "gcm"
local shell = require "spec.support.shell"

local MS, SECOND, MINUTE, MIB = 1000000, 1000000000, 60000000000, 1 << 20

-- A full collection every `step`, which leaves `live(index)` MiB. `fields` go into each.
local function collections(count, step, live, fields)
  local events = {}
  for index = 1, count do
    local event = {
      event = "gc.collection",
      runtime = "jvm",
      number = index,
      start = index * step,
      duration = 10 * MS,
      pause = 10 * MS,
      generation = 2,
      type = "blocking",
      trigger = "allocation",
      heap_after = math.floor(live(index) * MIB),
    }
    for name, value in pairs(fields or {}) do
      event[name] = value
    end
    event.time = event.start + event.duration
    events[index] = event
  end
  return events
end

local function constant(mib)
  return function()
    return mib
  end
end

local function run(config, events, options)
  config.event, config.time, config.runtime = "gc.config", 0, config.runtime or "jvm"
  table.insert(events, 1, config)
  return assert(gcm.run({ "diagnose" }, { gcm.events(events) }, options))
end

-- The rules that found something, in order; a note is in parentheses.
local function found(config, events, options)
  local total = run(config, events, options).results[1]
  local names = {}
  for index, row in ipairs(total.tables.diagnosis) do
    names[index] = row.severity == "problem" and row.rule or "(" .. row.rule .. ")"
  end
  return table.concat(names, " "), total.tables.diagnosis, total.notes[1]
end

local function parallel()
  return { collector = "Parallel", heap_limit = 1000 * MIB }
end

describe("the rule leak", function()
  it("gives the rate and the time left", function()
    local names, rows = found(parallel(), collections(100, MINUTE, function(minute)
      return 300 + 2 * minute
    end))
    assert.equal("leak", names)
    -- From 500 MiB, the other 500 take 250 minutes.
    assert.matches("to 500 MiB .* by 120 MiB/h.* limit of 1,000 MiB within 4.17 h", rows[1].evidence)
    assert.matches("jcmd", rows[1].advice)
  end)

  for shape, live in pairs {
    ["a warm-up of 60 % of the run"] = function(minute)
      return 100 + 8 * math.min(minute, 60)
    end,
    ["one step"] = function(minute)
      return minute < 75 and 200 or 500
    end,
    ["a load that comes and goes"] = function(minute)
      return 400 + 200 * math.cos(minute / 100 * 2 * math.pi)
    end,
    ["a growth of a few percent"] = function(minute)
      return 500 + minute / 4
    end,
  } do
    it("is not " .. shape, function()
      assert.equal("", (found(parallel(), collections(100, MINUTE, live))))
    end)
  end

  it("is not two runs of different sizes, and is found in one run of two", function()
    local function two_runs(second)
      local events = collections(100, MINUTE, function(minute)
        return minute <= 50 and 100 or second(minute - 50)
      end)
      for index = 51, 100 do
        events[index].number = index - 50
      end
      return events
    end
    assert.equal("", (found(parallel(), two_runs(constant(600)))))
    local names, rows = found(parallel(), two_runs(function(minute)
      return 10 * minute
    end))
    assert.equal("leak", names)
    assert.matches("heap 2 of the 2", rows[1].evidence)
  end)

  it("comes before the full heap and the full collections that it brings", function()
    local config = { collector = "G1", heap_limit = 1000 * MIB }
    local events = collections(2000, SECOND, function(second)
      return math.min(100 + second, 990)
    end, { pause = 600 * MS, duration = 600 * MS })
    local names, rows = found(config, events)
    assert.equal("leak heap-too-small full-gc overhead", names)
    assert.matches("^This may follow from leak", rows[3].advice)
  end)

  it("says that garbage in an old generation that was never collected tells nothing", function()
    local events = collections(100, MINUTE, function(minute)
      return 5 * minute
    end, { generation = 0 })
    local names, _, note = found(parallel(), events)
    assert.equal("", names)
    assert.matches("Not checked: leak, as the old generation was collected too seldom", note)
  end)
end)

describe("full collections", function()
  it("are routine for Parallel, and a failure of G1", function()
    assert.equal("", (found(parallel(), collections(20, MINUTE, constant(200)))))
    assert.equal("full-gc", (found({ collector = "G1" }, collections(20, MINUTE, constant(200)))))
  end)

  it("are not blamed on lack of room when the heap was mostly empty", function()
    local events = collections(2, MINUTE, constant(20), { heap_before = 50 * MIB, heap_size = 1000 * MIB })
    events[1].trigger, events[2].trigger = nil, nil
    local names, rows = found({ collector = "CMS" }, events)
    assert.equal("(full-gc)", names)
    assert.matches("mostly empty", rows[1].evidence)
  end)
end)

describe("the rule metaspace", function()
  it("sees a full one by a last-ditch collection, as JDK 8 logs nothing else", function()
    local fields = { trigger = "metaspace", metaspace = 18 * MIB }
    local config = { collector = "G1", metaspace_limit = 32 * MIB }
    assert.equal("metaspace", (found(config, collections(2, 20 * MS, constant(20), fields))))
    assert.equal("(metaspace)", (found({ collector = "G1" }, collections(2, MINUTE, constant(20), fields))))
  end)
end)

describe("advice", function()
  local function advice(config, fields, live)
    fields.runtime = config.runtime or "jvm"
    local _, rows = found(config, collections(100, 100 * MS, constant(live or 10), fields))
    return rows[1].advice
  end

  it("has the flag of the runtime", function()
    for runtime, flag in pairs {
      jvm = "-Xmx288m",
      go = "GOMEMLIMIT=288MiB",
      v8 = "--max-old-space-size=288",
      dotnet = "DOTNET_GCHeapHardLimit=0x12000000",
    } do
      assert.matches(flag, advice({ runtime = runtime, heap_limit = 100 * MIB }, {}, 90), 1, true)
    end
  end)

  it("has the flag of the collector", function()
    assert.matches("ExplicitGCInvokesConcurrent", advice({ collector = "G1" }, { trigger = "explicit" }))
    assert.matches("DisableExplicitGC", advice({ collector = "Serial" }, { trigger = "explicit" }))
  end)

  it("has the flag of the version", function()
    local function full()
      return { trigger = "metaspace", metaspace = 80 * MIB }
    end
    assert.matches("MaxPermSize", advice({ version = "1.7.0_80" }, full()))
    assert.matches("MaxMetaspaceSize", advice({ version = "1.8.0_292" }, full()))
  end)
end)

describe("diagnose", function()
  it("keeps to --from, and judges each window by itself", function()
    local function events()
      local list = collections(120, SECOND, constant(100))
      for index = 1, 50 do
        list[index].trigger = "explicit"
      end
      return list
    end
    assert.equal("", (found(parallel(), events(), { from = "60s" })))
    local result = run(parallel(), events(), { by = "61s" })
    assert.same({ 1, 0 }, { result:value("diagnosis.problems", 2), result:value("diagnosis.problems", 3) })
  end)

  it("does not take pauses that a brief log lacks for 0", function()
    local events = collections(20, SECOND, constant(100), { type = "background", trigger = "explicit" })
    for _, event in ipairs(events) do
      event.pause = nil
    end
    local _, rows, note = found({ collector = "ZGC" }, events)
    assert.is_nil(rows[1].cost)
    assert.matches("Not checked: long%-pause, overhead, as the trace does not give the pauses", note)
  end)

  it("is missing, not 0, on a trace without collections", function()
    local ran = shell.gcm("run", "diagnose", "spec/fixtures/perf/switch-task.data")
    assert.equal(3, ran.status)
  end)

  it("takes a team's rule from GCM_PATH, and lets it replace a shipped one", function()
    local path = shell.file("rules.lua", [[
      local diagnose = require "gcm.diagnose"
      diagnose.rule("leak", function() return function() end end)
      return diagnose.rule("ours", function(m)
        local pauses = m:sum("ours.pauses", "count", { hidden = true }):observe("gc.pause", 1)
        return function() return { evidence = ("There were %d pauses."):format(pauses:value()) } end
      end)]])
    local command = shell.command("run", "diagnose", "spec/fixtures/diagnosis/jdk17-g1-leak.log.gz")
    local text = shell.run(("GCM_PATH=%s %s"):format(path, command)).out
    -- `grep -c "Pause.*ms$"` gives 356.
    assert.matches("Problem: ours\n  There were 356 pauses.", text)
    assert.not_matches("Problem: leak", text)
  end)
end)

describe("diagnose on a log that is followed", function()
  it("judges each interval by its own collections", function()
    local text = shell.run("gzip -dc spec/fixtures/diagnosis/jdk17-g1-explicit.log.gz").out
    local ran = shell.gcm("watch", "diagnose", shell.file("gc.log", text), "--every", "100ms", "--count", "3")
    assert.matches("set off 30 full collections", ran.out)
    assert.matches("\n +total [^\n]* 1\n", ran.out)
  end)
end)

local corpus = require "spec.support.corpus"
local gcm = require "gcm"
local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local function sample(time, counter, period, fields)
  fields = fields or {}
  fields.event, fields.time, fields.counter, fields.period = "counter.sample", time, counter, period
  return fields
end

local function run(events, options)
  return assert(gcm.run("counters", gcm.events(events), options))
end

describe("the counters metric", function()
  for _, trace in ipairs(corpus.traces("perf")) do
    if trace.expected.counters then
      it("agrees with perf on " .. trace.name, function()
        local total = shell.json("run", "counters", trace.path).results[1]
        for name, expected in pairs(trace.expected.counters) do
          local rows, samples = {}, 0
          for _, row in ipairs(total.tables.ips) do
            if row.counter == name then
              rows[#rows + 1] = { ip = row.ip, samples = row.samples, period_sum = row.period }
              samples = samples + row.samples
            end
          end
          assert.equal(expected.period_sum, total.values["counters." .. name].value)
          assert.equal(expected.samples, samples)
          assert.equal(expected.distinct_ips, #rows)
          assert.same(expected.top_ips, { table.unpack(rows, 1, #expected.top_ips) })
        end
      end)
    end
  end

  it("gives IPC and miss rates, whatever the counters were called", function()
    local result = run {
      sample(1, "cpu_core/cycles:pp/", 300),
      sample(2, "cpu_atom/cycles:pp/", 100),
      sample(3, "retired", 1000),
      sample(4, "branch-instructions:u", 200),
      sample(5, "mispred:u", 10),
      sample(6, "cache-misses:u", 1),
      sample(7, "cache-references", 1),
    }
    assert.equal(400, result:value("counters.cycles"))
    assert.equal(2.5, result:value("counters.ipc"))
    assert.equal("higher", result:scope().values["counters.ipc"].better)
    assert.equal(0.05, result:value("counters.branch_miss_rate"))
    assert.is_nil(result:scope().values["counters.cache_miss_rate"])
  end)

  it("does not add a counter to a second recording of itself", function()
    local result = run {
      sample(1, "cycles:pp", 100),
      sample(2, "cycles/period=100/", 100),
      sample(3, "instructions", 50),
      sample(4, "instructions:p", 50),
    }
    assert.equal(100, result:value("counters.cycles"))
    assert.equal(50, result:value("counters.instructions"))
  end)

  it("counts per iteration and per operation", function()
    local result = run({
      sample(5, "cpu-clock/period=100/", 100),
      { event = "iteration", start = 0, duration = 10, ops = 4 },
      sample(15, "cpu-clock/period=100/", 100),
      sample(25, "cpu-clock/period=100/", 100),
      sample(26, "cpu-clock/period=100/", 100),
      { event = "iteration", start = 20, duration = 10, ops = 4 },
    }, { by = "iteration" })
    assert.same({ 25, 50 }, scripts.per_scope(result, "counters.cpu-clock.per_op"))
    assert.equal(400, result:value("counters.cpu-clock"))
    assert.equal("ns", result:scope().values["counters.cpu-clock"].unit)
  end)

  it("splits a counter between the collector and the application", function()
    local result = run({
      sample(5, "cycles", 1, { tid = 1 }),
      sample(6, "cycles", 20, { tid = 2 }),
      sample(12, "cycles", 300, { tid = 1 }),
      sample(13, "cycles", 4000, { tid = 3 }),
      sample(21, "cycles", 50000, { tid = 1 }),
      scripts.pause(10, 10, { time = 22, tid = 1 }),
      { event = "gc.thread", time = 23, tid = 2, role = "concurrent" },
    }, { by = "10ns" })
    assert.equal(320, result:value("counters.cycles.gc"))
    assert.equal(54001, result:value("counters.cycles.application"))
    assert.same({ 320, 0 }, scripts.per_scope(result, "counters.cycles.gc"))
  end)

  it("claims no split where the collector's threads are unknown", function()
    local result = run { sample(5, "cycles", 1, { tid = 1 }), scripts.pause(0, 10) }
    assert.is_nil(result:scope().values["counters.cycles.gc"])
  end)

  it("totals samples by function", function()
    local result = run {
      sample(1, "cycles", 10, { ip = 1, stack = { "mark", "main" } }),
      sample(2, "cycles", 20, { ip = 2, stack = { "mark", "main" } }),
      sample(3, "cycles", 40, { ip = 3, stack = { "main" } }),
    }
    assert.same({
      { counter = "cycles", symbol = "mark", samples = 2, period = 30 },
      { counter = "cycles", symbol = "main", samples = 1, period = 40 },
    }, result:scope().tables.symbols)
  end)

  it("says how to record counters when the trace has none", function()
    local ran = shell.gcm("run", "counters", "spec/fixtures/perf/sched-6.1.data")
    assert.equal(3, ran.status)
    assert.matches("gcm record %-e COUNTER", ran.err)
  end)
end)

describe("m:counter", function()
  it("refuses a period below the counter's smallest, at the script's line", function()
    local message = scripts.failure('m:counter("cycles", { period = 5 })', { scripts.pause(0, 1) })
    assert.matches("test.lua:1:.*period of cycles", message)
  end)
end)

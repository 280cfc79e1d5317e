local corpus = require "spec.support.corpus"
local nettrace = require "spec.support.nettrace"
local shell = require "spec.support.shell"

local function value(result, name)
  return assert(result.values[name], name).value
end

-- Each iteration as "name index ops duration", with a star for warm-up.
local function found(...)
  local lines = {}
  for index, e in ipairs(shell.dump("iteration", ...)) do
    lines[index] = ("%s %d %s %d%s"):format(e.name, e.index, e.ops, e.duration, e.warmup and "*" or "")
  end
  return lines
end

describe("iterations", function()
  for _, trace in ipairs(corpus.traces("dotnet")) do
    if trace.expected.iterations then
      it("divide the figures of " .. trace.name .. " as TraceEvent does", function()
        local results = shell.json("run", "gc", "alloc", "duration", "--by", "iteration", trace.path).results
        assert.equal(#trace.expected.iterations, #results - 1)
        for index, expected in ipairs(trace.expected.iterations) do
          local result = results[index + 1]
          assert.same({ expected.name, expected.iteration }, { result.scope.iteration, result.scope.index })
          assert.near(expected.end_ms - expected.start_ms, value(result, "duration.total") / 1e6, 1e-5)
          assert.equal(expected.gc_count, value(result, "gc.count"))
          assert.equal(expected.gen2_count, value(result, "gc.gen2.count"))
          assert.near(expected.pause_total_ms, value(result, "gc.pause.total") / 1e6, 1e-5)
          assert.equal(expected.allocatedBytes, value(result, "alloc.thread.bytes"))
          if expected.allocation_tick_bytes then
            assert.equal(expected.allocation_tick_bytes, value(result, "alloc.bytes"))
          end
        end
      end)
    end
  end

  for _, trace in ipairs(corpus.traces("jfr")) do
    if (trace.expected.demo_iterations or {})[1] then
      it("follow the user's events in " .. trace.name, function()
        local results = shell.json("run", "duration", "--by", "iteration", trace.path).results
        assert.equal(#trace.expected.demo_iterations, #results - 1)
        for index, expected in ipairs(trace.expected.demo_iterations) do
          local result = results[index + 1]
          assert.same({ expected.index, expected.ops }, { result.scope.index, result.scope.ops })
          assert.near(expected.ms * 1e6 / expected.ops, value(result, "duration.per_op"), 0.001)
        end
      end)
    end
  end

  it("warn when lost markers join two of them", function()
    local report = shell.json("run", "duration", "spec/fixtures/dotnet/net10-dropped.nettrace")
    assert.matches("iteration 1 is measured from the start of iteration 0", table.concat(report.warnings))
  end)

  it("follow BenchmarkDotNet's warm-up and actual runs, and leave its overhead out", function()
    local writer, provider, time = nettrace.new(), "BenchmarkDotNet.EngineEventSource", 0
    local named = writer:type(provider, 1, "BenchmarkStart", { { "benchmarkName", nettrace.TEXT } })
    writer:event(named, 0, nettrace.utf16("Parse"))
    local runs = { { "OverheadActual", 5 }, { "WorkloadWarmup", 900 } }
    for _, length in ipairs { 300, 100, 200 } do
      table.insert(runs, { "WorkloadActual", length })
    end
    for _, run in ipairs(runs) do
      for _, edge in ipairs { "Start", "Stop" } do
        time = time + (edge == "Stop" and run[2] or 1)
        local type = writer:type(provider, 9, run[1] .. edge, { { "totalOperations", nettrace.I64 } })
        writer:event(type, time, ("<i8"):pack(10))
      end
    end
    local path = writer:save()
    assert.same({ "Parse 0 10 900*", "Parse 1 10 300", "Parse 2 10 100", "Parse 3 10 200" }, found(path))
    local summary = shell.json("run", "duration", "--by", "iteration", path).summary["duration.per_op"]
    assert.same({ 20, 3 }, { summary.median, summary.n })
  end)

  it("take xunit-performance's first iteration for its warm-up", function()
    local writer, provider = nettrace.new(), "Microsoft-Xunit-Benchmark"
    local fields = { { "RunId", nettrace.TEXT }, { "BenchmarkName", nettrace.TEXT } }
    table.insert(fields, { "Iteration", nettrace.U32 })
    local start = writer:type(provider, 3, "BenchmarkIterationStart", fields)
    table.insert(fields, { "AllocatedBytes", nettrace.I64 })
    local stop = writer:type(provider, 4, "BenchmarkIterationStop", fields)
    for index = 0, 1 do
      local payload = nettrace.utf16("run") .. nettrace.utf16("Sort") .. ("<I4"):pack(index)
      writer:event(start, 100 * index, payload)
      writer:event(stop, 100 * index + 40, payload .. ("<i8"):pack(512))
    end
    local path = writer:save()
    assert.same({ "Sort 0 nil 40*", "Sort 1 nil 40" }, found(path))
    assert.equal(1024, value(shell.json("run", "alloc", path).results[1], "alloc.thread.bytes"))
  end)

  it("count the marking thread's samples when the markers have no byte count", function()
    local writer = nettrace.new()
    local tick = writer:type("Microsoft-Windows-DotNETRuntime", 10)
    writer:event(writer:type("P", 1, "IterationStart"), 10)
    writer:event(tick, 20, ("<I4I4I2i8"):pack(0, 0, 0, 700))
    writer:event(tick, 20, ("<I4I4I2i8"):pack(0, 0, 0, 50), { tid = 2 })
    writer:event(writer:type("P", 2, "IterationStop"), 30)
    local result = shell.json("run", "alloc", "--by", "iteration", writer:save()).results[2]
    assert.same({ 750, 700 }, { value(result, "alloc.bytes"), value(result, "alloc.thread.bytes") })
  end)

  describe("named with --iteration", function()
    local writer = nettrace.new()
    local start, stop = writer:type("Web", 1, "RequestStart"), writer:type("Web", 2, "RequestStop")
    writer:event(start, 10)
    writer:event(stop, 30, "", { tid = 2 })
    writer:event(start, 100)
    writer:event(stop, 150)
    writer:event(start, 400)
    local path = writer:save()

    local function durations(named)
      local report = shell.json("run", "duration", "--iteration", named, path)
      return { value(report.results[1], "duration.min"), value(report.results[1], "duration.max") }, report
    end

    it("pair a start with a stop, on another thread too, in any spelling", function()
      assert.same({ 20, 50 }, (durations("Web/Request/Start,Web/Request/Stop")))
      local lengths, report = durations("RequestStart,RequestStop")
      assert.same({ 20, 50 }, lengths)
      assert.matches("left out: 1", table.concat(report.warnings))
    end)

    it("run from one event to the next when it has no duration", function()
      assert.same({ 90, 300 }, (durations("Request/Start")))
    end)

    it("say so when the name marks nothing, or is malformed", function()
      local ran = shell.gcm("run", "duration", "--iteration", "Typo", path)
      assert.equal(3, ran.status)
      assert.matches('"Typo" marks no whole iteration', ran.err .. ran.out)
      assert.equal(2, shell.gcm("run", "duration", "--iteration", "a,b,c", path).status)
    end)
  end)

  describe("in trace_marker lines", function()
    local function marked(...)
      local lines = { "# tracer: nop\n" }
      for index, words in ipairs { ... } do
        lines[index + 1] = (" app-12 [000] ..... %d.000000: tracing_mark_write: %s\n"):format(index, words)
      end
      return shell.file("trace.txt", table.concat(lines))
    end

    it("are found by their words", function()
      local path = marked(
        "iteration begin sort warmup",
        "iteration end",
        "iteration start sort",
        "other",
        "iteration stop ops=5"
      )
      assert.same({ "sort 0 nil 1000000000*", "sort 1 5 2000000000" }, found(path))
    end)

    it("can be named", function()
      local path = marked("phase begin", "phase ending", "phase end")
      local result = shell.json("run", "duration", "--iteration", "phase begin,phase end", path).results[1]
      assert.equal(2000000000, value(result, "duration.total"))
    end)
  end)
end)

local json = require "dkjson"
local shell = require "spec.support.shell"

local EXAMPLE = "examples/trace.data"
local LINE = "[%s][%d.000s][info][gc] GC(%d) Pause Young (%s) 3M->1M(8M) %.3fms\n"

-- A pause each second, as {ms, reason}.
local function log_of(pauses)
  local lines = {}
  for i, pause in ipairs(pauses) do
    lines[i] =
      LINE:format(("2026-01-31T14:05:%02d.001+0000"):format(i), i, i, pause[2] or "Full Up", pause[1])
  end
  return table.concat(lines)
end

local function output(...)
  local ran = shell.gcm(...)
  assert(ran.status == 0, ran.err)
  return ran.out
end

local function with(program, title, test)
  local found = shell.run("command -v " .. program).status == 0
  return (found and it or pending)(title, test)
end

describe("a Chrome trace", function()
  local events = assert(json.decode(output("dump", "--format", "chrome", EXAMPLE))).traceEvents

  it("has every pause of the log, in microseconds", function()
    local logged, found = {}, {}
    for ms in shell.run("cat " .. EXAMPLE .. "/*.log").out:gmatch("GC%(%d+%) Pause [^\n]* ([%d.]+)ms\n") do
      table.insert(logged, ms)
    end
    for _, event in ipairs(events) do
      found[#found + 1] = event.cat == "gc.pause" and ("%.3f"):format(event.dur / 1000) or nil
    end
    assert.is_true(#logged > 0)
    assert.same(logged, found)
  end)

  it("names its tracks, and has no slices that overlap on one", function()
    local ends, names, seen = {}, {}, {}
    for _, event in ipairs(events) do
      names[event.tid] = event.name == "thread_name" and event.args.name or names[event.tid]
      if event.ph == "X" then
        assert.is_true(event.ts >= (ends[event.tid] or 0) - 1e-4)
        ends[event.tid], seen[("%s: %s"):format(names[event.tid], event.name)] = event.ts + event.dur, true
      end
    end
    assert.is_true(seen["GC Thread#0: runnable"])
    assert.is_true(seen["GC pause phases, level 1: Evacuate Collection Set"])
  end)

  it("is pointed to by run", function()
    local ran = shell.gcm("run", "pause", EXAMPLE, "--format", "chrome")
    assert.equal(2, ran.status)
    assert.matches("gcm dump --format chrome", ran.err, 1, true)
  end)
end)

describe("JSON lines", function()
  local log = shell.file("gc.log", log_of { { 1 }, { 30 }, { 4 } })

  it("are a scope each, or a row each", function()
    local total, first = output("run", "pause", log, "--by", "2s", "--format", "jsonl"):match("(.-)\n(.-)\n")
    assert.same({ true, 35000000 }, { json.decode(total)["scope.total"], json.decode(total)["pause.total"] })
    assert.same({ false, 0 }, { json.decode(first)["scope.total"], json.decode(first)["scope.start"] })
    local rows = output("run", "pause", log, "--format", "jsonl", "--table", "pause.longest")
    assert.same({ 30000000, 3 }, { json.decode(rows).duration, select(2, rows:gsub("\n", "")) })
    assert.matches(
      "there is no table `x`",
      shell.gcm("run", "pause", log, "--format", "jsonl", "--table", "x").err
    )
  end)

  with("duckdb", "keep 64-bit times in DuckDB", function()
    local function query(lines, column)
      local sql = ("select typeof(%s), %s from '%s' limit 1"):format(
        column,
        column,
        shell.file("a.jsonl", lines)
      )
      return shell.run("duckdb -list -noheader -c " .. shell.quote(sql)).out
    end
    local line = "[1769868301000000001ns][info][gc] GC(0) Pause Young (Full Up) 3M->1M(8M) 1.000ms\n"
    assert.equal(
      "BIGINT|1769868300999000001\n",
      query(output("dump", "-e", "gc.pause", shell.file("gc.log", line)), "start")
    )
    local lines = output("run", "pause", EXAMPLE, "--format", "jsonl")
    assert.equal(
      ("BIGINT|%s\n"):format(lines:match('"scope.started":(%d+)')),
      query(lines, '"scope.started"')
    )
  end)
end)

describe("OpenMetrics", function()
  local function samples(written)
    local values = {}
    for series, value in ("\n" .. written):gmatch("\n(gcm[^\n]*) (%S+)") do
      values[series] = tonumber(value)
    end
    return values
  end

  it("has cumulative buckets, in seconds", function()
    local log = shell.file("gc.log", log_of { { 1 }, { 30 }, { 4 } })
    local written = output("run", "pause", "gc", log, "--format", "openmetrics")
    local values = samples(written)
    for edge, count in pairs { ["0.0005"] = 0, ["0.001"] = 1, ["0.02"] = 2, ["1.0"] = 3, ["+Inf"] = 3 } do
      assert.equal(count, values[('gcm_pause_seconds_bucket{le="%s"}'):format(edge)])
    end
    assert.same(
      { 0.035, 0.03, 3 },
      { values.gcm_pause_seconds_sum, values.gcm_pause_max_seconds, values.gcm_gc_count_total }
    )
    assert.matches("\n# EOF\n$", written)
  end)

  local varied = {}
  for i = 1, 50 do
    varied[i] = { i, ('a "b" \\ \xff %d'):format(i) }
  end
  varied = shell.file("gc.log", log_of(varied))

  it("bounds and escapes labels", function()
    local written = output("run", "pause", varied, "--format", "openmetrics", "--label", "service=web")
    assert.equal(20, select(2, written:gsub("\ngcm_pause_by_reason_seconds_sum", "")))
    assert.equal(
      0.05,
      samples(written)[ [[gcm_pause_by_reason_seconds_sum{service="web",reason="a \"b\" \\ \\xff 50"}]] ]
    )
    assert.matches(
      "--label takes NAME=VALUE",
      shell.gcm("run", "pause", varied, "--label", "a-b=1").err,
      1,
      true
    )
  end)

  it("from watch counts from the start of the log, and replaces the file", function()
    local directory, lines = shell.directory(), log_of { { 1 }, { 30 }, { 4 } }
    local first, rest = lines:match("^(.-\n.-\n)(.*)$")
    shell.write(directory .. "/first", first)
    shell.write(directory .. "/rest", rest)
    local script = "{ cat first; for i in $(seq 500); do "
      .. "grep -qs 'seconds_count [12]' gc.prom && break; sleep 0.02; done; "
      .. "ln gc.prom early; cat rest; } | %s watch pause - --every 50ms -o gc.prom"
    assert.equal("", shell.run(("cd %s && " .. script):format(directory, shell.binary)).err)
    assert.is_true(samples(shell.read(directory .. "/early")).gcm_pause_seconds_count < 3)
    assert.equal(0.035, samples(shell.read(directory .. "/gc.prom")).gcm_pause_seconds_sum)
  end)

  with("promtool", "passes promtool, as Prometheus text and as OpenMetrics", function()
    for _, trace in ipairs { EXAMPLE, varied } do
      local written = output("report", trace, "--format", "openmetrics")
      assert.same(
        { status = 0, out = "", err = "" },
        shell.run("promtool check metrics <" .. shell.file("a.prom", written))
      )
      local stamped = shell.file("a.om", (written:gsub("\ngcm[^\n]*", "%0 1700000000")))
      local ran =
        shell.run(("promtool tsdb create-blocks-from openmetrics %s %s"):format(stamped, shell.directory()))
      assert.equal(0, ran.status, ran.err)
    end
  end)
end)

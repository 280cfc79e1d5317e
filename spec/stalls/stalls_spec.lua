local Schedule = require "spec.stalls.schedule"
local corpus = require "spec.support.corpus"
local events = require "spec.stages.sched.events"
local shell = require "spec.support.shell"

local MS = events.MS
local CAUSES =
  { "gc", "safepoint", "stopped", "throttled", "cpu_wait", "io", "running", "sleeping", "unknown" }
local MAIN, FIRST, SECOND, HOLDER = 1, 2, 3, 4

local function server()
  return Schedule.new {
    [MAIN] = { "shop", MAIN },
    [FIRST] = { "worker-1", MAIN },
    [SECOND] = { "worker-2", MAIN },
    [HOLDER] = { "rebalancer", MAIN },
  }
end

local function rows_of(result)
  local total = 0
  for _, row in ipairs(result.tables.stalls) do
    local sum = 0
    for _, cause in ipairs(CAUSES) do
      sum = sum + (row[cause] or 0)
    end
    assert.equal(row.duration, sum)
    total = total + sum
  end
  assert.equal(total, result.values["stall.total"].value)
  return result.tables.stalls
end

local function only_stall(schedule, options)
  local rows = rows_of(schedule:run("stalls", options))
  assert.equal(1, #rows)
  return rows[1]
end

local function run(...)
  return shell.json("run", "stalls", ...).results[1]
end

describe("stalls, on recordings of real services", function()
  for _, trace in ipairs(corpus.traces("services")) do
    local expected = trace.expected
    it("has no warning about " .. trace.name, function()
      assert.equal("", shell.gcm("run", "stalls", trace.path).err)
    end)
    if expected.cause == "" then
      it("finds none in " .. trace.name, function()
        assert.same({}, rows_of(run(trace.path)))
      end)
    else
      it("names the injected cause of " .. trace.name, function()
        local longest = rows_of(run(trace.path))[1]
        assert.equal(expected.cause, longest.cause)
        assert.matches("^" .. expected.culprit:gsub("%-", "%%-"), longest.culprit)
        assert.equal(expected.culprit_tid or longest.culprit_tid, longest.culprit_tid)
        assert.near(expected.slowest * 1e9, longest.duration, expected.slowest * 0.2e9)
      end)
    end
  end

  it("blames the thread that was slow to reach a safepoint, as `why` does", function()
    local trace = "spec/fixtures/causes/jvm-safepoint.data"
    local longest = rows_of(run(trace))[1]
    local last = shell.json("run", "why", trace).results[1].tables["why.worst"][1].last_to_halt
    assert.same(
      { "safepoint", last },
      { longest.cause, ("%s (%d)"):format(longest.culprit, longest.culprit_tid) }
    )
    assert.matches("to reach a safepoint", longest.summary)
  end)

  local FSYNC = "spec/fixtures/services/tomcat-fsync.data"

  it("gives threads their full names, and the call that the culprit was in", function()
    local longest = rows_of(run(FSYNC))[1]
    assert.matches("^http%-nio%-127.0.0.1%-%d+%-exec%-%d+ > rebalancer$", longest.via)
    assert.matches(
      "requests waited for `rebalancer`, which was waiting for the disk in fsync$",
      longest.summary
    )
  end)

  describe("with --at", function()
    local result = shell.json("run", "stalls", FSYNC)
    local stall = result.results[1].tables.stalls[1]
    local middle = result.started + stall.start + stall.duration // 2
    local function spelt(format, fraction)
      return os.date("!" .. format, middle // 1000000000) .. (fraction or "")
    end
    local milliseconds = (".%03d"):format(middle % 1000000000 // MS)

    it("takes the time as alerts and access logs give it", function()
      for _, time in ipairs {
        spelt("%Y-%m-%dT%H:%M:%S", milliseconds .. "Z"),
        spelt("%H:%M:%S", milliseconds .. " UTC"),
        spelt("[%d/%b/%Y:%H:%M:%S +0000]"),
        ("%dms"):format((stall.start + stall.duration // 2) // MS),
      } do
        local found = run("--at", time, FSYNC)
        assert.equal(stall.duration, found.tables.stalls[1].duration)
        assert.matches("^From .* requests, the longest of 4%d%d ms", found.notes[2])
      end
    end)

    it("names the nearest stall where there is none", function()
      local found = run("--at", "1ms", FSYNC)
      assert.same({}, found.tables.stalls)
      assert.matches("^No stall was under way at 1ms. The nearest was 4%d%d ms", found.notes[1])
    end)

    it("refuses what is no time of the recording", function()
      for time, message in pairs { noon = "`noon` is not a time", ["1h"] = "1h is outside the recording" } do
        local ran = shell.gcm("run", "stalls", "--at", time, FSYNC)
        assert.equal(2, ran.status)
        assert.matches(message, ran.err, 1, true)
      end
    end)
  end)
end)

describe("stalls, on a runtime's own file", function()
  it("takes a log's long pauses, and says what a log cannot show", function()
    local trace = "spec/fixtures/jvmlog/jdk17-g1.log"
    local long = 0
    for length in shell.read(trace):gmatch("Pause [^\n]*M%) ([%d.]+)ms\n") do
      long = long + (tonumber(length) >= 50 and 1 or 0)
    end
    local result = run(trace)
    assert.is_true(long > 0)
    assert.equal(long, #rows_of(result))
    assert.equal("gc", result.tables.stalls[1].cause)
    assert.matches("gcm record", result.missing["stall.cpu_wait"])
    assert.matches("cannot show slow requests, waits for a CPU", result.notes[#result.notes])
  end)

  -- The programs in spec/suites/services/locks/ made these: three wait for a lock that is held for 200 ms.
  for file, expected in pairs {
    ["jvm.jfr.gz"] = { lock = "Locks$Inventory", culprit = "inventory-rebalancer" },
    ["go.trace.gz"] = { lock = "sync.Mutex", culprit = "main.rebalance" },
    ["dotnet.nettrace.gz"] = { lock = "monitor" },
  } do
    it("makes one stall of the waits for a lock in " .. file, function()
      local rows = rows_of(run("spec/fixtures/locks/" .. file))
      assert.same({ 1, 3, "unknown" }, { #rows, rows[1].victims, rows[1].cause })
      assert.same({ expected.lock, expected.culprit }, { rows[1].lock, rows[1].culprit })
      assert.near(185 * MS, rows[1].duration, 25 * MS)
    end)
  end

  it("explains each pause of a log by itself", function()
    local function pause(id, ended, reaching)
      local line = "[%.3fs][info][gc] GC(%d) Pause Full (System.gc()) 9M->2M(64M) 100.000ms\n"
        .. '[%.3fs][info][safepoint] Safepoint "G1CollectFull", Time since last: 1000 ns, '
        .. "Reaching safepoint: %d ns, At safepoint: 100000000 ns, Total: %d ns\n"
      return line:format(ended, id, ended, reaching, reaching + 100 * MS)
    end
    local path = shell.file("halt.log", pause(0, 1, 300 * MS) .. pause(1, 5, 1000) .. pause(2, 9, 1000))
    local rows = rows_of(run(path))
    assert.matches("to reach a safepoint", rows[1].summary)
    assert.matches("held up by the garbage collector", rows[2].summary)
    -- The recording begins with the first stop, 0.6 s after the JVM.
    assert.matches("The nearest was 100 ms, at 4.300 s", run("--at", "4.0s", path).notes[1])
  end)

  it("does not rule out, with --at, a stall that the log could not show or date", function()
    local line = "GC(0) Pause Full (System.gc()) 9M->2M(64M) 100.000ms\n"
    local dated = shell.file("dated.log", "[0.001s][info][gc] Using G1\n[5.000s][info][gc] " .. line)
    assert.matches("cannot show slow requests", table.concat(run("--at", "1s", dated).notes))
    local undated = shell.file("undated.log", "[info][gc] Using G1\n[info][gc] " .. line)
    assert.matches("^The trace does not say when", run("--at", "1s", undated).notes[1])
  end)

  it("says when stops under the threshold add up", function()
    local trace = "spec/fixtures/diagnosis/jdk17-zgc-small.log.gz"
    local total = 0
    for length in shell.run("gzip -dc " .. trace).out:gmatch("Allocation Stall %(main%) ([%d.]+)ms") do
      total = total + (tonumber(length) < 50 and tonumber(length) or 0)
    end
    local expected = ("allocation stalls held up `main` for %.2f s"):format(total / 1000)
    assert.matches(expected, table.concat(run(trace).notes), 1, true)
  end)

  it("has the stops that are not for GC", function()
    local function names(path)
      local seen = {}
      for _, stop in ipairs(shell.dump("runtime.stop", path)) do
        seen[stop.name] = true
      end
      return seen
    end
    assert.is_true(names("spec/fixtures/locks/jvm.jfr.gz").ThreadDump)
    assert.same(
      { ["start trace"] = true, ["read mem stats"] = true },
      names("spec/fixtures/locks/go.trace.gz")
    )
    assert.is_nil(names("spec/fixtures/jfr/jdk25-g1-profile.jfr").G1CollectForAllocation)
  end)

  it("takes requests from Node's trace events", function()
    local event =
      '{"pid":1,"tid":1,"ts":%d,"ph":"%s","cat":"node.http","name":"http.server.request","id":"0x1"%s}'
    local ending = event:format(121000, "e", ',"args":{"data":{"url":"/slow?a=1"}}')
    local path =
      shell.file("node.json", ('{"traceEvents":[%s,%s]}'):format(event:format(1000, "b", ""), ending))
    local row = rows_of(run(path))[1]
    assert.same({ "/slow", 120 * MS }, { row.name, row.duration })
  end)
end)

describe("stalls, on made-up schedules", function()
  local function behind_holder(stack)
    local schedule = server():sleep(HOLDER, 5, 405, { state = "D", stack = stack })
    schedule:request(FIRST, 10, 407):sleep(FIRST, 11, 406, { waker = HOLDER })
    return schedule:request(SECOND, 110, 408):sleep(SECOND, 111, 406.5, { waker = FIRST })
  end

  it("makes one stall of the requests that wait for one thread", function()
    local row = only_stall(behind_holder { "schedule", "io_schedule", "ext4_sync_file", "__x64_sys_fsync" })
    assert.same(
      { 397 * MS, 394 * MS, FIRST, 2, "io" },
      { row.duration, row.io, row.tid, row.victims, row.cause }
    )
    assert.same({ "rebalancer", HOLDER, "worker-1 > rebalancer" }, { row.culprit, row.culprit_tid, row.via })
    assert.equal("2 requests waited for `rebalancer`, which was waiting for the disk in fsync", row.summary)
  end)

  it("counts a waiter among them that got the lock by trying again", function()
    local row = only_stall(behind_holder():request(MAIN, 9, 410):sleep(MAIN, 10, 409))
    assert.same({ "rebalancer", 3 }, { row.culprit, row.victims })
  end)

  it("does not call every uninterruptible wait a disk", function()
    local stack = { "schedule", "rwsem_down_write_slowpath", "down_write_killable", "__x64_sys_munmap" }
    assert.matches("(mmap_lock) in munmap", only_stall(behind_holder(stack)).summary, 1, true)
    assert.matches("was in an uninterruptible wait", only_stall(behind_holder()).summary)
  end)

  it("makes one stall of a stopped process", function()
    local schedule = server()
    for tid = MAIN, HOLDER do
      schedule:sleep(tid, 10 + tid, 510 + tid, { state = "T" })
    end
    local row = only_stall(schedule)
    assert.same({ "stopped", 500 * MS, 4, "shop" }, { row.cause, row.duration, row.victims, row.culprit })
  end)

  it("takes a frozen cgroup for stopped", function()
    local schedule = server():add("cgroup:cgroup_notify_frozen", 9, FIRST, { val = 1 }):sleep(FIRST, 10, 510)
    assert.equal("stopped", only_stall(schedule).cause)
  end)

  it("gives a request's time to a pause that is reported after it", function()
    local schedule = server():request(FIRST, 10, 111):sleep(FIRST, 20, 110, { waker = HOLDER })
    local row = only_stall(schedule:span("gc.pause", HOLDER, 30, 100, { known = 115 }))
    assert.same({ "gc", 101 * MS, 70 * MS, 1 }, { row.cause, row.duration, row.gc, row.victims })
  end)

  it("says when a pause was long because the collector did not get a CPU", function()
    local result = server():preempt(HOLDER, 20, 90, 9, "backup"):span("gc.pause", HOLDER, 10, 100):run()
    local row, finding = rows_of(result)[1], result.tables["stalls.findings"][1]
    assert.same({ "gc", 90 * MS, "backup" }, { row.cause, row.gc, row.behind })
    assert.matches("own threads were mostly waiting for a CPU behind `backup`", finding.evidence)
    assert.matches("more CPUs", finding.advice)
  end)

  it("tells who had the CPU, and a quota from a neighbour", function()
    local function starved()
      return server():request(FIRST, 10, 111):preempt(FIRST, 11, 110, 9, "backup")
    end
    local row = only_stall(starved())
    assert.same({ "cpu_wait", "backup" }, { row.cause, row.behind })
    local schedule = starved():add("cgroup.cpu", 5, MAIN, { throttled_time = 0 })
    assert.equal(
      "throttled",
      only_stall(schedule:add("cgroup.cpu", 115, MAIN, { throttled_time = 99 * MS })).cause
    )
  end)

  it("does not blame a thread for a request that only ended on it", function()
    local row = only_stall(server():read(FIRST, 10, 7):write(SECOND, 310, 7))
    assert.same({ "unknown" }, { row.cause, row.culprit })
  end)

  local function severity(schedule)
    return schedule:run().tables["stalls.findings"][1].severity
  end

  it("does not call a request a problem that only sleeps, as a long poll does", function()
    local function asleep()
      return server():request(FIRST, 10, 411):sleep(FIRST, 11, 410)
    end
    assert.equal("note", severity(asleep()))
    local why = asleep():span("gc.pause", MAIN, 500, 501):run("why")
    assert.not_matches("lesser part", table.concat(why.notes))
    assert.equal("problem", severity(behind_holder()))
    -- This sleep blocks an event loop, and another request waits for it.
    local loop = asleep():poll(FIRST, 1, 9, 1):poll(FIRST, 412, 412.1, 1)
    assert.equal("problem", severity(loop:read(FIRST, 413, 8)))
  end)

  it("does not blame a client that woke an idle event loop, but does blame another server", function()
    local function woken()
      local schedule = Schedule.new { [MAIN] = { "loop", MAIN }, [FIRST] = { "other", FIRST } }
      schedule:request(MAIN, 10, 413, 7):poll(MAIN, 11, 410.5, 1):sleep(MAIN, 11.5, 410, { waker = FIRST })
      return schedule:request(MAIN, 411, 412, 8)
    end
    local row = only_stall(woken())
    assert.same({ "unknown" }, { row.cause, row.culprit })
    assert.equal("note", severity(woken()))
    assert.equal("other", only_stall(woken():request(FIRST, 1, 2, 9)).culprit)
  end)

  it("tells the part of a slow mark that it knows, and names a held thread as a thread", function()
    local function marked()
      return Schedule.new({}):span("iteration", MAIN, 0, 300, { name = "batch", pid = MAIN })
    end
    local result = marked():span("gc.pause", MAIN, 10, 50, { pid = MAIN }):run()
    assert.matches("40.0 ms of it was spent held up by the garbage collector", rows_of(result)[1].summary)
    assert.equal("note", result.tables["stalls.findings"][1].severity)
    local held = marked():span("gc.stall", FIRST, 10, 290, { pid = MAIN, comm = "worker" })
    assert.matches("^`worker` was held up", only_stall(held).summary)
  end)

  it("leaves out a background thread that nobody waits for, and says so", function()
    local function syncing()
      return server():request(FIRST, 1, 2):sleep(HOLDER, 5, 405, { state = "D" })
    end
    local result = syncing():run()
    assert.same({}, rows_of(result))
    assert.matches("`rebalancer` waited 400 ms", result.notes[2])
    assert.equal("io", only_stall(syncing(), { set = { background = "true" } }).cause)
  end)

  it("counts it where another thread sleeps through its wait, though there are no requests", function()
    local schedule = server():sleep(HOLDER, 5, 405, { state = "D" }):sleep(FIRST, 10, 406, { waker = HOLDER })
    assert.equal("worker-1 > rebalancer", only_stall(schedule).via)
  end)

  it("finds none in a batch job, even with more workers than CPUs", function()
    assert.same({}, rows_of(server():sleep(FIRST, 5, 900):preempt(MAIN, 10, 300, 9, "shop"):run()))
    assert.equal("cpu_wait", only_stall(server():preempt(MAIN, 10, 300, 9, "backup")).cause)
  end)

  it("names a mark, and takes a threshold", function()
    local function marked()
      return server():sleep(MAIN, 11, 41):span("iteration", MAIN, 10, 42, { name = "checkout" })
    end
    assert.same({}, rows_of(marked():run()))
    local row = only_stall(marked(), { set = { ["stalls.over"] = "20ms" } })
    assert.same({ "checkout", "sleeping", "shop" }, { row.name, row.cause, row.culprit })
  end)

  it("has lanes for the threads of the chain, and its causes, when it is charted", function()
    local tables = behind_holder():run("stalls", { charts = true }).tables
    local lanes = tables["stalls.threads"][1].lanes
    assert.same(
      { "worker-1 (2)", "victim", "rebalancer (4)", "culprit" },
      { lanes[1].thread, lanes[1].role, lanes[2].thread, lanes[2].role }
    )
    assert.same({ 0, 395 * MS, "io" }, lanes[2].stretches[1])
    assert.equal(395 * MS, lanes[2].times.io)
    assert.equal(#CAUSES, #tables["stalls.causes"])
  end)

  it("lets `why` say that GC is the lesser part", function()
    local notes = behind_holder():span("gc.pause", MAIN, 500, 560):run("why").notes
    assert.matches("^GC is the lesser part of what stalled the program: 60.0 ms of 457 ms", notes[#notes])
  end)
end)

describe("a cause that a script adds", function()
  it("gets its time, its sum and its column", function()
    local script = shell.file(
      "causes.lua",
      [[
      local gcm = require "gcm"
      gcm.event("app.reload", { start = "time", duration = "ns" })
      require("gcm.causes").add { name = "reload", phrase = "reloading its settings", event = "app.reload" }
      return gcm.adapter("reloads", { emits = { "app.reload" } }, function(a)
        a:on("reload", function(e)
          a:emit("app.reload", { start = e.time - e.duration, duration = e.duration })
        end)
      end)]]
    )
    local trace = shell.file("app.json", '[{"pid":1,"tid":1,"ts":1000,"dur":80000,"ph":"X","name":"reload"}]')
    local line = shell.command("run", "stalls", "--format", "json", trace)
    local ran = shell.run(("GCM_PATH=%s %s"):format(shell.quote(script), line))
    local result = assert(require("dkjson").decode(ran.out), ran.err).results[1]
    assert.equal(80 * MS, result.values["stall.reload"].value)
    assert.same({ "reload", 80 * MS }, { result.tables.stalls[1].cause, result.tables.stalls[1].reload })
    assert.matches("the process was reloading its settings", result.notes[1])
  end)
end)

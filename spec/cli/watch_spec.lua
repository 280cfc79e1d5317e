local json = require "dkjson"
local shell = require "spec.support.shell"

local MS = 1000000
local SAMPLE = "spec/fixtures/jvmlog/jdk17-g1.log"

-- The lengths are powers of two, so a total says which pauses it holds.
local function pause(id)
  return ("[%d.000s][info][gc] GC(%d) Pause Young (Normal) 9M->1M(64M) %d.000ms\n"):format(
    id + 1,
    id,
    1 << id
  )
end

local function append(path, text)
  local file <close> = assert(io.open(path, "ab"))
  assert(file:write(text))
end

-- A running `gcm watch`; `before` may pipe into it.
local function start(trace, before)
  local command =
    shell.command("watch", "pause", trace, "--every", "50ms", "--count", "600", "--format", "json")
  local line = ("unset LD_PRELOAD; %s sh -c %s 2>/dev/null"):format(
    before or "",
    shell.quote("echo $$; exec " .. command)
  )
  local pipe = assert(io.popen(line))
  local watch = { pid = pipe:read("l"), intervals = 0 }

  function watch.next()
    local result = assert(json.decode((assert(pipe:read("l"), "watch has ended"))))
    watch.intervals = watch.intervals + result.results[2].values["pause.total"].value
    return result
  end

  -- Reads results until their total has reached `ms`, which it must then equal.
  function watch.reaches(ms)
    local result
    repeat
      result = watch.next()
    until result.results[1].values["pause.total"].value >= ms * MS
    assert.equal(ms * MS, result.results[1].values["pause.total"].value)
    assert.equal(ms * MS, watch.intervals)
    return result
  end

  function watch.stop()
    if watch.pid then
      shell.run("kill -INT " .. watch.pid)
      watch.pid, watch.rest = nil, pipe:read("a")
      return select(3, pipe:close())
    end
  end
  return setmetatable(watch, { __close = watch.stop })
end

describe("gcm watch", function()
  it("gives what the log holds, then what is added, and never half a line", function()
    local log = shell.file("gc.log", pause(0) .. pause(1))
    local watch <close> = start(log)
    assert.equal(3 * MS, watch.next().results[2].values["pause.total"].value)
    append(log, pause(2) .. pause(3):sub(1, -7))
    watch.reaches(7)
    local quiet = watch.next().results[2]
    assert.equal(0, quiet.values["pause.count"].value)
    assert.is_true(quiet.scope.duration > 0)
    append(log, pause(3):sub(-6))
    local result = watch.reaches(15)
    assert.same({}, result.warnings)
    assert.near(2 * MS, result.results[1].values["pause.p50"].value, 2000)
    assert.equal(0, watch.stop())
    assert.matches('"pause.total"', watch.rest, 1, true)
  end)

  it("follows rotation by renaming, several at once, and by emptying", function()
    local log = shell.file("gc.log", pause(0))
    local watch <close> = start(log)
    watch.reaches(1)
    assert(os.rename(log, log .. ".0"))
    shell.write(log, "")
    watch.next()
    append(log .. ".0", pause(1))
    append(log, pause(2))
    watch.reaches(7)

    shell.run("kill -STOP " .. watch.pid)
    assert(os.rename(log, log .. ".1"))
    shell.write(log .. ".2", pause(3))
    shell.write(log, pause(4) .. pause(5))
    shell.run("kill -CONT " .. watch.pid)
    watch.reaches(63)

    shell.write(log, pause(6))
    assert.equal(0, watch.reaches(127).inputs[1].lost)
  end)

  it("waits in the middle of a record of several lines", function()
    local young = "%d.000: [GC (Allocation Failure) %d.000: [ParNew\n"
    local rest = ": 900K->100K(1000K), 0.00%d0000 secs] 900K->100K(9000K), 0.00%d0000 secs]\n"
    local path = shell.file("gc.log", young:format(1, 1) .. rest:format(1, 1) .. young:format(2, 2))
    local watch <close> = start(path)
    watch.reaches(1)
    watch.next()
    watch.next()
    append(path, rest:format(2, 2))
    watch.reaches(3)
  end)

  it("ends an interval before the events that still wait for the other files", function()
    local function uptime()
      return math.floor(shell.read("/proc/uptime"):match("%S+") * 1e9)
    end
    -- Two JVMs pause every 100 ms, from 5 s ago until now.
    local folder, first = shell.directory(), uptime() - 5000 * MS
    for pid = 1, 2 do
      local line = "[%.3fs][%dns][%d][9][gc] GC(%d) Pause Young (Normal) 9M->1M(64M) 1.000ms\n"
      local lines = {}
      for id = 0, 49 do
        table.insert(lines, line:format(id / 10, first + id * 100 * MS, pid, id))
      end
      shell.write(("%s/%d.log"):format(folder, pid), table.concat(lines))
    end
    local ran = shell.gcm("watch", "pause", folder, "--count", "1", "--format", "json")
    local interval = assert(json.decode(ran.out), ran.err).results[2]
    local covered = interval.values["pause.count"].value / 2 * 100 * MS
    -- The last 750 ms by this spec's own clock still wait, and the interval holds all before them.
    assert.is_true(covered > 4000 * MS and covered < uptime() - first - 600 * MS)
    assert.near(covered, math.min(interval.scope.duration, 5000 * MS), 101 * MS)
  end)

  it("waits in the middle of a zstd frame", function()
    local function packed(id)
      return shell.run("zstd -qc " .. shell.file("part", pause(id))).out
    end
    local log = shell.file("gc.log.zst", packed(0) .. packed(1):sub(1, 20))
    local watch <close> = start(log)
    for _ = 1, 20 do
      watch.reaches(1)
    end
    append(log, packed(1):sub(21))
    watch.reaches(3)
  end)

  it("waits for a log that does not exist yet", function()
    local log = shell.directory() .. "/gc.log"
    local watch <close> = start(log)
    shell.write(log, "starting\n")
    append(log, pause(0))
    watch.reaches(1)
  end)

  it("follows a pipe that is still open, and ends with it", function()
    local fifo = shell.directory() .. "/fifo"
    shell.run("mkfifo " .. shell.quote(fifo))
    local watch <close> = start("-", "cat " .. shell.quote(fifo) .. " |")
    local writer <close> = assert(io.open(fifo, "wb"))
    writer:setvbuf("no")
    writer:write("starting\n", pause(0))
    watch.reaches(1)
    writer:write(pause(1))
    watch.reaches(3)

    local ran = shell.run(("cat %s | %s"):format(SAMPLE, shell.command("watch", "pause", "-")))
    assert.equal(0, ran.status)
    assert.matches("total +5.10 s +28 +910 ms", ran.out)
  end)

  it("replaces a file with each result, and judges budgets on the total", function()
    local path = shell.directory() .. "/latest.json"
    local ran = shell.gcm(
      "watch",
      "pause",
      SAMPLE,
      "--every",
      "10ms",
      "--count",
      "3",
      "-o",
      path,
      "--budget",
      "pause.max < 100ms"
    )
    assert.equal(1, ran.status)
    local results = json.decode(shell.read(path)).results
    assert.same({ 28, 0 }, { results[1].values["pause.count"].value, results[2].values["pause.count"].value })
  end)

  it("gives an alert the last interval's maximum, which falls again", function()
    local path, first = shell.directory() .. "/gc.prom", shell.quote(pause(7))
    local second = shell.quote((pause(8):gsub("256.000ms", "2.000ms")))
    -- The second pause comes once the first interval is over, and the pipe ends with it.
    local wait = ("timeout 60 sh -c 'until [ -e %s ]; do sleep 0.01; done'"):format(path)
    local watch = shell.command("watch", "pause", "-", "--every", "60s", "-o", path)
    shell.run(("(printf %%s %s; %s; printf %%s %s) | %s"):format(first, wait, second, watch))
    assert.matches("\ngcm_pause_max_seconds 0.002\n", shell.read(path), 1, true)
    assert.matches("\ngcm_pause_overall_max_seconds 0.128\n", shell.read(path), 1, true)
  end)

  it("counts a pause inside another once, also if the log goes quiet between them", function()
    local line = "[%s][info][gc%s] GC(%d) Pause %s\n"
    local log = shell.file(
      "gc.log",
      "[0.010s][info][gc] Using Serial\n"
        .. line:format("1.000s", ",start", 0, "Young (Allocation Failure)")
        .. line:format("1.001s", ",start", 1, "Full (Allocation Failure)")
        .. line:format("1.009s", "", 1, "Full (Allocation Failure) 9M->1M(64M) 8.000ms")
    )
    local watch <close> = start(log)
    for _ = 1, 4 do
      watch.next()
    end
    append(log, line:format("1.010s", "", 0, "Young (Allocation Failure) 9M->1M(64M) 10.000ms"))
    watch.reaches(10)
  end)

  it("explains a pause in the interval that counts it", function()
    local ran = shell.gcm("watch", "pause", "why", "examples/trace.data", "--count", "1", "--format", "json")
    local interval = json.decode(ran.out).results[2]
    assert.equal(18, interval.values["pause.count"].value)
    assert.equal(18, #interval.tables.why)
  end)

  it("bounds the keys of its total, and keeps their sum", function()
    local body = [[local x = m:sum("x", "count", { by = "key", top = 1 })
      m:on("gc.pause", function() for key = 1, 12000 do x:add(key, key) end end)]]
    local script = shell.file("keys.lua", require("spec.support.scripts").metric(body).source)
    local ran = shell.gcm("watch", script, shell.file("gc.log", pause(0)), "--count", "1", "--format", "json")
    local total = json.decode(ran.out).results[1]
    assert.equal(12000 * 12001 // 2, total.values.x.value)
    assert.same({ value = 7000 * 7001 // 2, count = 7000 }, total.tables.x[1])
  end)

  it("says why a value is missing", function()
    local ran = shell.gcm("watch", "pause", "gc", "spec/fixtures/jvmlog/jdk25-zgc-brief.log", "--count", "1")
    assert.matches("pause is missing: ZGC .*%-Xlog:gc%*", ran.out)
  end)

  it("lets the metrics give up what they hold before a process's last result #unsanitized", function()
    local body =
      'local x = m:sum("flushed", "count") m:on("*", function() end) m:flush(function() x:add(1) end)'
    local script = shell.file("flushed.lua", require("spec.support.scripts").metric(body).source)
    local watch =
      shell.command("watch", script, "--own", "--every", "50ms", "--count", "1", "--format", "json")
    local ran = shell.run(("sleep 60 & %s -p $!; kill $!"):format(watch))
    assert.equal(1, json.decode(ran.out).results[1].values.flushed.value)
  end)

  it("keeps a row to one line of the terminal, and gives the other values in the total", function()
    local command = shell.command("watch", "pause", "gc", "spec/fixtures/jvmlog/jdk17-g1.log", "--count", "1")
    local out =
      shell.run("NO_COLOR=1 script -qec " .. shell.quote("stty cols 80; " .. command) .. " /dev/null").out
    assert.matches("gc.gen2.count", out, 1, true)
    assert.equal(1, select(2, out:gsub("%d%d:%d%d:%d%d", "")))
    for line in out:gmatch("[^\r\n]+") do
      assert.is_true(utf8.len(line) <= 80, line)
    end
  end)

  it("refuses wrong usage before it waits", function()
    for complaint, words in pairs {
      ["%-%-every takes a time"] = { "absent.log", "--every", "5" },
      ["%-%-count takes a whole number"] = { "absent.log", "--count", "0" },
      ["name a file with %-o"] = { "absent.log", "--format", "csv" },
      ["name one file"] = { "a.log", "b.log" },
    } do
      local ran = shell.gcm("watch", "pause", table.unpack(words))
      assert.equal(2, ran.status)
      assert.matches(complaint, ran.err)
    end
  end)
end)

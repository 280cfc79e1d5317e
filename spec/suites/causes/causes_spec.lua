-- guest/init injects each cause; the expected figures follow from how it does so.
local shell = require "spec.support.shell"

local FOLDER = os.getenv("GCM_CAUSES") or "spec/fixtures/causes"
local PARTS = { "running", "cpu_wait", "throttled", "io", "stopped", "suspending", "unknown" }
local MS = 1e6

-- The totals by part, the sentence and the rows of a scenario, whose parts must add up.
local function explain(scenario, path)
  local result = shell.json("run", "pause", "why", path or ("%s/%s.data"):format(FOLDER, scenario))
  assert.same({}, result.warnings)
  local total = result.results[1]
  local found =
    { sentence = total.notes[1], rows = total.tables.why, pause = total.values["pause.total"].value }
  for name, entry in pairs(total.values) do
    found[name:match("^why%.(.*)") or name] = entry.value
  end
  for _, row in ipairs(found.rows) do
    local sum = 0
    for _, part in ipairs(PARTS) do
      sum = sum + row[part]
    end
    assert.equal(row.duration, sum)
  end
  return found
end

local function assert_every_cause(cause, found, count)
  assert.equal(count, #found.rows)
  for _, row in ipairs(found.rows) do
    assert.equal(cause, row.cause)
  end
end

-- The kernel's weights for nice -5 and nice 0.
local NEIGHBOURS_SHARE = 3121 / (3121 + 1024)

describe("why, on causes injected into real runtimes,", function()
  for _, runtime in ipairs({ "jvm", "python" }) do
    it("blames nothing outside the collector when nothing is injected: " .. runtime, function()
      local found = explain(runtime .. "-nothing")
      assert_every_cause("running", found, 4)
      assert.is_true(found.running > 0.97 * found.pause)
      assert.matches("the collector's own work", found.sentence)
    end)

    it("names a CPU quota, and agrees with cpu.stat: " .. runtime, function()
      local found = explain(runtime .. "-quota")
      assert_every_cause("throttled", found, 4)
      assert.matches("CPU quota", found.sentence)
      -- The kernel's count also covers the moments around each pause.
      local first, last =
        shell.read(("%s/%s-quota.throttled"):format(FOLDER, runtime)):match("^(%d+).-(%d+)\n$")
      local counted = (last - first) * 1000
      assert.is_true(found.throttled < 1.02 * counted and found.throttled > 0.9 * counted)
      assert.near(explain(runtime .. "-nothing").running, found.running, 0.05 * found.running)
    end)

    it("names SIGSTOP: " .. runtime, function()
      local found = explain(runtime .. "-stopped")
      assert_every_cause("stopped", found, 3)
      assert.matches("SIGSTOP", found.sentence)
      assert.near(3 * 200 * MS, found.stopped, 30 * MS)
    end)
  end

  it("names a busy neighbour, with the share that its priority gives it", function()
    local found = explain("jvm-neighbour")
    assert_every_cause("cpu_wait", found, 4)
    assert.matches("waiting for a CPU, mostly behind `backup` %(pid %d+%)", found.sentence)
    assert.near(NEIGHBOURS_SHARE, found.cpu_wait / found.pause, 0.03)
    assert.near(explain("jvm-nothing").running, found.running, 0.05 * found.running)
  end)

  it("tells a quota from neighbours on four CPUs, though cpu.stat sums over them", function()
    -- A cgroup's weight is spread over its CPUs, so on each the neighbour weighs four times as much.
    local found = explain("jvm-cpus")
    assert.near(4 * found.running, found.cpu_wait, 0.1 * found.pause)
    assert.is_true(found.throttled > 0.3 * found.pause)
  end)

  it("names a busy neighbour of Node", function()
    assert.matches("waiting for a CPU, mostly behind `backup`", explain("node-neighbour").sentence)
  end)

  it("names a heap that was swapped out", function()
    local found = explain("jvm-swapped")
    assert_every_cause("io", found, 1)
    assert.matches("swap, with %d+ major page faults", found.sentence)
  end)

  it("names the thread that is slow to reach its safepoint", function()
    local found = explain("jvm-safepoint")
    assert_every_cause("safepoint", found, 4)
    assert.matches("safepoint; `checksum` %(tid %d+%) was last", found.sentence)
  end)

  it("names more collector threads than CPUs", function()
    assert.matches(
      "behind the collector's other threads: %d+ threads on 1 CPU",
      explain("jvm-threads").sentence
    )
  end)

  it("tells the example's story: the same work, and a neighbour for a while", function()
    local found = explain("example", not os.getenv("GCM_CAUSES") and "examples/trace.data")
    assert.matches("mostly behind `backup`", found.sentence)
    assert.equal("running", found.rows[2].cause)
  end)
end)

-- Each of these runs was recorded twice at once: with the scheduler's events, and from /proc by a gcm
-- inside the program's cgroup that was refused perf events.
describe("why, in a container without perf events,", function()
  local function in_container(scenario)
    local result = shell.json("run", "pause", "why", ("%s/%s.container.data"):format(FOLDER, scenario))
    return result.results[1]
  end

  local CAUSES = { neighbour = "cpu_wait", quota = "throttled", stopped = "stopped", swapped = "io" }
  for injected, cause in pairs(CAUSES) do
    it("names the cause, with shares near those of the scheduler's events: " .. injected, function()
      local traced, estimated =
        explain("container-jvm-" .. injected), in_container("container-jvm-" .. injected)
      for _, row in ipairs(estimated.tables.why) do
        assert.equal(cause, row.cause)
      end
      for _, part in ipairs(PARTS) do
        local entry = estimated.values["why." .. part]
        assert.near(traced[part] / traced.pause, (entry and entry.value or 0) / traced.pause, 0.05, part)
      end
      assert.matches("estimates from /proc, read every 10 ms", table.concat(estimated.notes, " "))
    end)
  end

  it("leaves throttling missing where a quota above the container cannot be seen", function()
    assert.is_string(in_container("nested-container-jvm-quota").missing["why.throttled"])
    assert_every_cause("throttled", explain("nested-container-jvm-quota"), 4)
  end)

  it("sees a quota above the container in cpu.stat.local", function()
    local traced, estimated = explain("nested-container-jvm-cpus"), in_container("nested-container-jvm-cpus")
    assert.near(traced.throttled, estimated.values["why.throttled"].value, 0.15 * traced.pause)
    assert.is_true(traced.throttled > 0.3 * traced.pause)
  end)
end)

describe("a recording of all CPUs", function()
  it("has the completion of each of a program's 50 reads, whoever was interrupted for it", function()
    local counts = shell.event_counts(FOLDER .. "/disk.data")
    assert.same({ 50, 50 }, { counts["block:block_rq_issue"], counts["block:block_rq_complete"] })
  end)
end)

describe("the flight recorder, following a cgroup on all CPUs,", function()
  it("saves the one stop in each of a JVM's two lives", function()
    assert.equal("2\n", shell.run("ls -d " .. FOLDER .. "/watch-*.data | wc -l").out)
    for life = 1, 2 do
      local result = shell.json("run", "stalls", ("%s/watch-%d.data"):format(FOLDER, life))
      assert.same({}, result.warnings)
      assert.near(500 * MS, result.results[1].values["stall.stopped"].value, 20 * MS)
    end
  end)
end)

describe("why, on several runs,", function()
  local NEIGHBOUR, NOTHING = FOLDER .. "/jvm-neighbour.data", FOLDER .. "/jvm-nothing.data"

  it("names the cause of their total, on any number of threads and from saved states", function()
    local busy, quiet = explain("jvm-neighbour"), explain("jvm-nothing")
    local share = 100 * (busy.cpu_wait + quiet.cpu_wait) / (busy.pause + quiet.pause)
    local sentence = ("%.0f %% of pause time was spent waiting for a CPU, mostly behind `backup`"):format(
      share
    )
    local first, second = shell.directory() .. "/1.state", shell.directory() .. "/2.state"
    shell.gcm("run", "why", NOTHING, "-o", first)
    shell.gcm("run", "why", NEIGHBOUR, "-o", second)
    for _, result in ipairs {
      shell.json("run", "why", NOTHING, NEIGHBOUR, "--jobs", 1),
      shell.json("run", "why", NOTHING, NEIGHBOUR, "--jobs", 2),
      (shell.json("merge", first, second)),
    } do
      assert.matches(sentence, result.results[1].notes[1], 1, true)
    end
  end)

  it("names none if one has the scheduler's events and another is a log", function()
    local notes = shell.json("run", "why", NEIGHBOUR, "spec/fixtures/jvmlog/jdk17-g1.log").results[1].notes
    assert.equal(1, #notes)
    assert.matches("not recorded alike", notes[1])
  end)
end)

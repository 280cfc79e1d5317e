local json = require "dkjson"
local shell = require "spec.support.shell"
local users = require "spec.record.support"

-- dd faults its whole buffer in, and sh makes it a child.
local TOUCH_32_MIB = "dd if=/dev/zero of=/dev/null bs=32M count=1 2>/dev/null; true"

local function stat(...)
  local ran = shell.gcm("stat", "--format", "json", ...)
  return json.decode(ran.out), ran
end

local function value(scope, name)
  return assert(scope.values[name], scope.missing[name] or name).value
end

local function can_count(counter)
  return shell.gcm("doctor", counter).status == 0
end

describe("gcm stat", function()
  it("agrees with perf stat on software counters", function()
    local work = TOUCH_32_MIB .. "; for i in 1 2 3 4 5; do sleep 0.001; done"
    local events = "page-faults,minor-faults"
    local perf = shell.run(("perf stat -x, -e %s sh -c %s"):format(events, shell.quote(work)))
    if perf.status ~= 0 then
      return pending("needs perf")
    end
    local total = stat("-e", events, "--", "sh", "-c", work).results[1]
    for name in events:gmatch("[^,]+") do
      local expected = tonumber(perf.err:match("(%d+),," .. name:gsub("%-", "%%-")))
      assert.near(expected, value(total, "counters." .. name), expected * 0.02 + 40)
    end
  end)

  it("counts a tracepoint for root where tracefs is not mounted", function()
    local function after(preparation, command)
      return shell.run("unshare --mount sh -c " .. shell.quote(preparation .. " && " .. command))
    end
    if after("mount -t tracefs none /mnt", "test -e /mnt/events/sched/sched_process_fork").status ~= 0 then
      return pending("needs root and tracefs")
    end
    local event = "sched:sched_process_fork"
    local command = shell.command("stat", "--format", "json", "-e", event, "--", "sh", "-c", "(:); (:); :")
    local total = json.decode(after("mount -t tmpfs none /sys/kernel", command).out).results[1]
    assert.equal(2, value(total, "counters." .. event))
  end)

  it("leaves guests out for a PMU that insists on it #unsanitized", function()
    local refuse_once = "strace -v -e perf_event_open -e inject=perf_event_open:error=EOPNOTSUPP:when=1 "
    if shell.run(refuse_once .. "true").status ~= 0 or not can_count("task-clock:u") then
      return pending("needs strace and perf events")
    end
    local command = shell.command("stat", "--format", "json", "-e", "task-clock:u", "--", "true")
    local ran = shell.run(refuse_once .. command)
    assert.matches("exclude_guest=0.*INJECTED.*exclude_guest=1", ran.err)
    assert.is_true(value(json.decode(ran.out).results[1], "counters.task-clock:u") > 0)
  end)

  it("gives wall time, CPU time, switches and the children's peak memory", function()
    local total = stat("--", "sh", "-c", TOUCH_32_MIB .. "; sleep 0.05").results[1]
    local cpu_time = value(total, "counters.cpu_time")
    assert.is_true(value(total, "duration.total") >= 50e6)
    assert.equal(cpu_time, value(total, "counters.user_time") + value(total, "counters.system_time"))
    assert.is_true(cpu_time > 0)
    assert.is_true(value(total, "counters.context-switches") >= 2)
    assert.is_true(value(total, "memory.working_set.peak") >= 32 << 20)
  end)

  it("repeats after a warm-up, with values per operation and their median", function()
    local log = shell.directory() .. "/runs"
    local result = stat("-r", 3, "--warmup", 2, "--ops", 100, "--", "sh", "-c", "echo >>" .. log)
    assert.equal(5, #shell.read(log))
    assert.equal(4, #result.results)
    assert.equal(3, value(result.results[1], "duration.count"))
    local per_op = {}
    for i = 2, 4 do
      local run = result.results[i]
      assert.same({ "sh", i - 2, 100 }, { run.scope.iteration, run.scope.index, run.scope.ops })
      per_op[i - 1] = value(run, "counters.page-faults") / 100
    end
    table.sort(per_op)
    assert.near(per_op[2], result.summary["counters.page-faults.per_op"].median, 1e-9)
    assert.matches("counters.page%-faults/op", shell.gcm("stat", "--ops", 5, "--", "true").out)
  end)

  it("names a counter that it cannot have, and counts the others", function()
    local result, ran = stat("-e", "{no_such_pmu/event=1/,faults}", "--", "true")
    assert.equal(0, ran.status)
    assert.matches("no PMU called no_such_pmu", result.results[1].missing["counters.no_such_pmu/event=1/"])
    assert.is_true(value(result.results[1], "counters.faults") > 0)
  end)

  it("never shows a hardware counter as 0 for want of a PMU", function()
    local total = stat("-e", "instructions", "--", "true").results[1]
    if can_count("instructions") then
      assert.is_true(value(total, "counters.instructions") > 10000)
    else
      assert.is_nil(total.values["counters.instructions"])
      assert.matches("; ", total.missing["counters.instructions"])
    end
  end)

  it("gives an ordinary user true context switches, though the kernel's part is hidden", function()
    local line = "%s%s stat --format json -- sh -c 'for i in 1 2 3 4 5; do sleep 0.001; done'"
    local total = json.decode((users.succeed(line:format(users.ordinary, users.gcm)))).results[1]
    assert.is_true(value(total, "counters.context-switches") >= 5)
  end)

  it("counts what a script asks for", function()
    local script = shell.file(
      "faults.lua",
      [[return require("gcm").metric("faults", "Faults per run", function(m)
        local counter = m:counter("minor-faults")
        m:histogram("faults", "count"):observe("counter.sample", "period", { counter = counter.name })
      end)]]
    )
    local total = stat(script, "-r", 2, "--", "true").results[1]
    assert.equal(2, value(total, "faults.count"))
    assert.equal(value(total, "counters.minor-faults"), value(total, "faults.total"))
  end)

  it("keeps the command's output out of JSON, and its input, output and descriptors as they were", function()
    local result, ran = stat("--", "echo", "hello")
    assert.same({ 1, "hello\n" }, { result.format, ran.err })
    local listing = "cat; ls /proc/self/fd"
    local plain = shell.run("echo in | sh -c " .. shell.quote(listing)).out
    local counted = shell.run("echo in | " .. shell.command("stat", "-r", 1, "--", "sh", "-c", listing)).out
    assert.equal(plain, counted:sub(1, #plain))
  end)

  it("stops at a run that fails, shows the counts so far and exits with 4", function()
    local result, ran = stat("-r", 5, "--", "sh", "-c", "exit 7")
    assert.same({ 4, 2 }, { ran.status, #result.results })
    assert.matches("sh exited with status 7", ran.err)
    assert.matches("ended by signal 9", shell.gcm("stat", "--", "sh", "-c", "kill -9 $$").err)
    ran = shell.gcm("stat", "--", "no-such-program")
    assert.same({ 4, "" }, { ran.status, ran.out })
    assert.matches("cannot run no%-such%-program: No such file", ran.err)
  end)

  it("ends the command and shows its counts when it is told to stop", function()
    local result, ran = stat("--", "sh", "-c", "kill -TERM $PPID; exec sleep 30")
    assert.equal(143, ran.status)
    assert.is_true(value(result.results[1], "duration.total") < 30e9)
  end)

  it("fails a budget", function()
    local function status(budget)
      return shell.gcm("stat", "--budget", budget, "--", "sh", "-c", TOUCH_32_MIB).status
    end
    assert.equal(1, status("memory.working_set.peak < 16MiB"))
    assert.equal(0, status("counters.page-faults < 1M"))
  end)

  it("refuses wrong usage before it runs anything", function()
    local mark = shell.directory() .. "/ran"
    for flags, message in pairs {
      ["-e instrucions"] = "the nearest is `instructions`",
      ["-r 0"] = "%-%-repeat takes a whole number",
      ["--ops many"] = "%-%-ops takes a whole number",
      ["--format xls"] = "xls",
    } do
      local ran = shell.run(("%s %s -- touch %s"):format(shell.command("stat"), flags, mark))
      assert.equal(2, ran.status)
      assert.matches(message, ran.err)
    end
    assert.is_nil((io.open(mark)))
    assert.matches("after %-%-", shell.gcm("stat", "sleep", "1").err)
  end)
end)

describe("gcm doctor", function()
  it("reports the kernel's own setting, and each counter with its intervals", function()
    local report = shell.json("doctor")
    assert.equal(tonumber(shell.read("/proc/sys/kernel/perf_event_paranoid")), report.perf_event_paranoid)
    for _, counter in ipairs(report.counters) do
      assert.is_true(counter.period >= counter.minimum_period)
      assert.is_true(counter.available or counter.detail:find("; ") ~= nil, counter.name)
    end
    assert.matches("Counters\n  available.*Recording", shell.gcm("doctor").out)
  end)

  it("exits with 3 if a counter that is asked for is unavailable", function()
    assert.is_true(can_count("cpu_time"))
    assert.equal(3, shell.gcm("doctor", "no_such_pmu/event=1/").status)
  end)

  it("knows a CPU's own names through libpfm4", function()
    local function ask(name)
      return shell.run("LIBPFM_FORCE_PMU=skl " .. shell.command("doctor", name))
    end
    if not shell.run("uname -m").out:find("x86") then
      return pending("needs an x86 libpfm4")
    end
    assert.matches("INST_RETIRED:ANY_P", ask("INST_RETIRED:ANY_P").out)
    assert.matches("no counter `INST_RETIRED:NONE`: invalid", ask("INST_RETIRED:NONE").err)
  end)
end)

local json = require "dkjson"
local shell = require "spec.support.shell"
local support = require "spec.record.support"

local record = support.record
local BUSY = "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"

local function with_perf_events(title, prefix, test)
  it(title, function()
    if not support.has_perf_events(prefix) then
      return pending("needs perf events")
    end
    test()
  end)
end

local function count(text, pattern)
  return select(2, text:gsub(pattern, ""))
end

describe("gcm record", function()
  it("passes on the command's streams and status", function()
    local ran = record("-- sh -c 'read -r line; echo out $line; echo err >&2; exit 7'", "echo in | ")
    assert.same({ 7, "out in\n" }, { ran.status, ran.out })
    assert.matches("err\n", ran.err)
    assert.equal(128 + 9, record("-- sh -c 'kill -KILL $$'").status)
  end)

  it("starts the command with no signal blocked or ignored, and no stray descriptor", function()
    local probe = "sh -c 'ls /proc/self/fd; exec grep -E \"^Sig(Blk|Ign)\" /proc/self/status'"
    assert.equal(support.succeed(probe), record("-- " .. probe).out)
  end)

  it("passes a signal on, and finishes the recording", function()
    local ran = record("-- sh -c 'trap \"exit 5\" TERM; kill -TERM $PPID; while :; do sleep 0.01; done'")
    assert.equal(5, ran.status)
    assert.same({}, select(2, support.values("memory", ran.path)).warnings)
  end)

  it("ends a command and its children after --duration", function()
    local ran = record("--duration 200ms -- sh -c 'sleep 600 & echo $!; wait'")
    assert.equal(0, ran.status)
    assert.is_nil(shell.run("cat /proc/" .. ran.out:match("%d+") .. "/status").out:find("State:\tS"))
  end)

  it("leaves nothing behind if the command cannot be run", function()
    local ran = record("-- no-such-program")
    assert.equal(127, ran.status)
    assert.matches("cannot run no%-such%-program: No such file", ran.err)
    assert.equal(1, shell.run("test -e " .. ran.path).status)
  end)

  it("replaces only a recording, and only with --force", function()
    local path = record("-- true").path
    local again = record("-- echo ran", "", path)
    assert.same({ 2, "" }, { again.status, again.out })
    assert.matches("%-%-force", again.err)
    assert.equal(0, record("--force -- true", "", path).status)
    local file = shell.file("notes.txt", "mine")
    assert.equal(2, record("--force -- true", "", file).status)
    assert.equal(2, record("--force -- true", "", file:match("(.*)/")).status)
    assert.equal("mine", shell.read(file))
  end)

  it("says that a directory in the way cannot be read", function()
    local path = support.directory() .. "/trace.data"
    support.succeed("mkdir -m 0 " .. path)
    local ran = record("-- echo ran", support.ordinary, path)
    support.succeed("rmdir " .. path)
    assert.same({ 2, "" }, { ran.status, ran.out })
    assert.matches("you may not read it", ran.err)
  end)

  it("refuses wrong usage before it runs anything", function()
    for words, complaint in pairs({
      [""] = "name a command",
      ["echo ran"] = "put `%-%-` before",
      ["-p 1 -- echo ran"] = "name a command",
      ["-p 999999999"] = "no process 999999999",
      ["-e cyclez -- echo ran"] = "cycles",
      ["--for pauze -- echo ran"] = "pause",
      ["--duration soon -- echo ran"] = "such as 30s",
      ["--pprof https://x -- echo ran"] = "plain HTTP",
      ["--runtime ruby -- echo ran"] = "not `ruby`",
    }) do
      local ran = record(words)
      assert.same({ 2, "" }, { ran.status, ran.out }, words)
      assert.matches(complaint, ran.err)
      assert.equal(1, shell.run("test -e " .. ran.path).status)
    end
  end)

  it("is private, and holds neither the environment nor arguments", function()
    local ran = record("-- sh -c 'sleep 0.05' s3cret", "umask 0; TOKEN=s3cret ")
    assert.equal(0, ran.status)
    assert.equal("", support.succeed("find " .. ran.path .. " -perm /077"))
    assert.equal("", shell.run("grep -rl s3cret " .. ran.path).out)
  end)

  it("turns .NET's trace on with the variables that Native AOT reads", function()
    assert.equal("1\n", record("-- printenv DOTNET_EnableEventPipe").out)
  end)

  it("gives JFR's CPU-time sampler the throttle that starts it", function()
    local ran = record([[-e jdk.CPUTimeSample -- sh -c 'cat "${GCM_MARKS%/*}/gcm.jfc"']])
    assert.matches('"jdk.CPUTimeSample">[^\n]*"throttle">20 ms<', ran.out)
  end)

  it("stays readable when it is killed", function()
    local path = support.directory() .. "/trace.data"
    local wait = support.wait_for(path .. "/samples", "memory")
    record("-- sh -c " .. shell.quote(wait .. "; sleep 0.2; kill -KILL $PPID") .. "; true", "", path)
    local values, result = support.values("memory", path)
    assert.is_true(values["memory.working_set.peak"] > 0)
    assert.matches("killed", table.concat(result.warnings))
  end)

  it("lets the command finish when the recording cannot be written", function()
    local ran = record("-- sh -c 'sleep 0.3; echo done'", "ulimit -f 1; exec 2>&1; ")
    assert.equal(3, ran.status)
    assert.matches("done\n.*cannot write", ran.out)
  end)

  it("turns marks into iterations", function()
    local script = [[for n in 1 2; do
      echo begin parse >$GCM_MARKS; sleep 0.1; echo end ops=10 >$GCM_MARKS; done
      now=$(cut -d' ' -f1 "$RECORDING/samples" | tail -1)
      printf 'begin exact warmup time=%s\nend exact time=%s\nnonsense\n' $now $((now + 1234)) >$GCM_MARKS]]
    local path = support.directory() .. "/trace.data"
    record("-- sh -c " .. shell.quote(script), "RECORDING=" .. path .. " ", path)
    local marked = shell.dump("iteration", path)
    assert.equal(3, #marked)
    assert.same({ "parse", 1, 10 }, { marked[2].name, marked[2].index, marked[2].ops })
    assert.is_true(marked[2].start >= marked[1].start + marked[1].duration)
    assert.same({ "exact", 1234, true }, { marked[3].name, marked[3].duration, marked[3].warmup })
    local _, result = support.values("memory", "--by", "iteration", path)
    assert.equal(4, #result.results)
    assert.equal(1, #result.warnings)
  end)

  for _, user in ipairs(support.users) do
    with_perf_events("sees every sleep as " .. user[1], user[2], function()
      local ran = record("-- sh -c 'for n in 1 2 3; do sleep 0.05; done'", user[2])
      local sleeps = 0
      for _, thread in ipairs(shell.json("run", "threads", ran.path).results[1].tables.threads) do
        sleeps = sleeps + (thread.comm == "sleep" and thread.blocked >= 49e6 and 1 or 0)
      end
      assert.equal(3, sleeps)
      assert.equal(user[1] ~= "root", ran.err:find("without root") ~= nil)
    end)

    with_perf_events("writes what perf script reads, as " .. user[1], user[2], function()
      if shell.run("perf version").status ~= 0 then
        return pending("needs perf")
      end
      local ran = record("-g -e task-clock/period=500000/ -- sh -c " .. shell.quote(BUSY), user[2])
      local script = support.succeed("perf script -f -F comm,event,ip,dso -i " .. ran.path)
      local counts = shell.event_counts(ran.path)
      for name, events in pairs(counts) do
        if not name:find("^gcm%.") and not name:find("^proc%.") then
          assert.equal(count(script, " " .. name:gsub("%p", "%%%0") .. ":"), events, name)
        end
      end
      assert.is_true(count(script, "sh +task%-clock") > 20)
      assert.matches("\n\t[^\n]*libc", script)
    end)
  end

  with_perf_events("names a counter that cannot be had, and records the others", "", function()
    local ran = record("-e no_such_pmu/event=1/,minor-faults/period=1/ -- true")
    assert.matches("no_such_pmu/event=1/ is unavailable", ran.err)
    local values, result = support.values("counters", ran.path)
    assert.matches("no PMU called", result.results[1].missing["counters.no_such_pmu/event=1/"])
    assert.is_true((values["counters.minor-faults"] or values["counters.minor-faults:u"]) > 10)
  end)

  with_perf_events("records the counters that a script asks for", "", function()
    local script = shell.file(
      "faults.lua",
      [[
      return require("gcm").metric("faults", "", function(m)
        m:counter("minor-faults", { period = 1 })
        m:sum("faults", "count"):observe("minor-faults*", "period")
      end)]]
    )
    assert.is_true(support.values(script, record("--for " .. script .. " -- true").path).faults > 10)
  end)
end)

describe("gcm run METRIC -- COMMAND", function()
  local function run(words)
    local temporary = support.directory()
    local ran = shell.run(("TMPDIR=%s %s run --own %s"):format(temporary, support.gcm, words))
    assert.equal("", support.succeed("ls -A " .. temporary))
    return ran
  end

  it("keeps the command's output out of a result for programs", function()
    local ran = run("memory --format json -- sh -c 'echo chatter; sleep 0.05'")
    assert.equal(0, ran.status)
    assert.is_true(json.decode(ran.out).results[1].values["memory.working_set.peak"].value > 0)
    assert.matches("chatter", ran.err)
  end)

  it("exits with 1 over budget, and with 4 if the command fails", function()
    assert.equal(1, run("memory --budget 'memory.working_set.peak < 1KiB' -- sleep 0.05").status)
    local failed = run("memory -- sh -c 'sleep 0.05; exit 9'")
    assert.equal(4, failed.status)
    assert.matches("working_set", failed.out)
    assert.matches("sh exited with status 9", failed.err)
    assert.equal(4, run("pause -- no-such-program").status)
  end)
end)

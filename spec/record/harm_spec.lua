-- Recording must not change a program, nor leave anything behind. spec/suites/harm/ goes through every
-- runtime and way of recording; these are the quick cases.
local shell = require "spec.support.shell"
local support = require "spec.record.support"

local with_program, until_true = support.with_program, support.until_true

-- Runs a script in a new folder, with $gcm set and a TMPDIR of its own.
local function run(script)
  local folder = support.directory()
  local ran = shell.run(
    ("cd %s; mkdir -m 777 tmp; export TMPDIR=$PWD/tmp; gcm=%s\n%s"):format(folder, support.gcm, script)
  )
  ran.folder = folder
  return ran
end

local TMPDIR_EMPTIES = until_true('[ -z "$(ls -A tmp)" ]')

describe("a recorded command #unsanitized", function()
  with_program("cpython", "keeps the exceptions of Python's signal handlers", function()
    assert.equal("0\n", support.record("-- /usr/bin/python3 " .. support.programs .. "/timeouts.py").out)
  end)

  with_program("cpython", "collects as often with threads, and each collection is recorded", function()
    local line = "/usr/bin/python3 " .. support.programs .. "/threaded.py"
    local alone, ran = tonumber((support.succeed(line))), support.record("-- " .. line)
    assert.near(alone, tonumber(ran.out), alone * 0.02)
    -- The first few come before the hook is loaded.
    assert.near(tonumber(ran.out), support.values("gc", ran.path)["gc.gen0.count"], 20)
  end)

  with_program("cpython", "gives a forked Python process a trace of its own", function()
    local code = "import gc, os; child = os.fork(); gc.collect(); child and os.wait(); os._exit(0)"
    local pids = {}
    for _, pause in
      ipairs(shell.dump("gc.pause", support.record("-- /usr/bin/python3 -c '" .. code .. "'").path))
    do
      pids[#pids + 1] = pause.name == "generation 2" and pause.pid or nil
    end
    assert.equal(2, #pids)
    assert.are_not.equal(pids[1], pids[2])
  end)

  it("can write marks after gcm was killed, and nothing stays in TMPDIR", function()
    local program = ([[exec 3>$GCM_MARKS; kill -KILL $PPID; %s
      head -c 3000000 /dev/zero >&3 && echo begin >$GCM_MARKS && echo survived >result]]):format(
      until_true("! kill -0 $PPID 2>/dev/null")
    )
    local ran = run(table.concat({
      "$gcm run memory --own -- sh -c " .. shell.quote(program),
      until_true("[ -s result ]"),
      TMPDIR_EMPTIES,
      "cat result",
    }, "\n"))
    assert.equal("survived\n", ran.out)
  end)

  for _, runtime in ipairs({ "jvm", "node", "cpython" }) do
    with_program(runtime, ("can leave a daemon that starts %s later"):format(runtime), function(program)
      local daemon = ("(%s; %s 1 >out 2>err; echo $? >status) >/dev/null 2>&1 &"):format(
        until_true("[ -e go ]"),
        program
      )
      local ran = run(table.concat({
        "$gcm run memory --own -- sh -c " .. shell.quote(daemon) .. " >/dev/null; touch go",
        until_true("[ -s status ]"),
        TMPDIR_EMPTIES,
        "cat status out; grep -v 'Picked up' err",
      }, "\n"))
      assert.matches("^0\nstarted[^\n]*\ncollections %d+\n$", ran.out)
    end)
  end

  with_program("jvm", "can change its user", function(program)
    if not support.is_root then
      return pending("needs root")
    end
    local ran = support.record(("-- %s%s 2"):format(support.ordinary, program))
    assert.equal(tonumber(ran.out:match("collections (%d+)")), support.values("gc", ran.path)["gc.count"])
  end)

  with_program("jvm", "gets no note from `java` in output that it captures", function(program)
    local script = ('echo "$(%s -version 2>&1)"'):format(program:match("%S+"))
    assert.equal(support.succeed(script), support.record("-- sh -c " .. shell.quote(script)).out)
  end)

  with_program("go", "gets no gctrace lines in output that it captures", function(program)
    local ran = support.record(("-- sh -c 'out=$(%s 2 2>&1); echo \"$out\"'"):format(program))
    assert.matches("^started\ncollections %d+\n$", ran.out)
    assert.matches("Go is not traced: the command redirects standard error", ran.err)
  end)

  with_program("go", "gets no gctrace lines after gcm was killed", function(program)
    local script = ("kill -KILL $PPID; %s 3"):format(program)
    local ran = run(("$gcm record --own -- sh -c '%s' 2>&1 | cat"):format(script))
    assert.matches("collections %d+", ran.out)
    assert.matches("started", ran.out)
    assert.is_nil(ran.out:find("ms clock"))
  end)

  with_program("node", "runs under Node's permission model", function(program)
    local node = program:match("%S+")
    local flag = shell.run(node .. " --permission -e 1").status == 0 and "--permission"
      or "--experimental-permission"
    if shell.run(("%s %s -e 1"):format(node, flag)).status ~= 0 then
      return pending("needs Node 20")
    end
    local ran = support.record(("-- %s %s --expose-gc -e 'gc(); console.log(1)'"):format(node, flag))
    assert.same({ 0, "1\n" }, { ran.status, ran.out })
  end)

  with_program("node", "has a whole Node trace when --duration ends it", function(program)
    local line = "%s run pause --own --duration 1500ms --budget 'pause.max < 10s' --strict -- %s 9999"
    local ran = shell.run(line:format(support.gcm, program))
    assert.equal(0, ran.status, ran.err)
  end)

  for runtime, value in pairs({ jvm = "gc.count", node = "gc.gen2.count", cpython = "gc.gen2.count" }) do
    with_program(runtime, ("keeps %s apart in separate pid namespaces"):format(runtime), function(program)
      if shell.run("unshare -pf true").status ~= 0 then
        return pending("needs pid namespaces")
      end
      local each = "unshare -pf " .. program:gsub("/java ", "%0-XX:-UsePerfData ")
      local ran = support.record(("-- sh -c '%s 12 & sleep 0.2; %s 9 & wait; %s 6'"):format(each, each, each))
      local printed, recorded = {}, {}
      for count in ran.out:gmatch("collections (%d+)") do
        table.insert(printed, tonumber(count))
      end
      for index, scope in ipairs(shell.json("run", "gc", "--by", "process", ran.path).results) do
        local count = index > 1 and scope.values[value] and scope.values[value].value or 0
        recorded[#recorded + 1] = count > 0 and count or nil
      end
      table.sort(printed)
      table.sort(recorded)
      assert.same(printed, recorded)
    end)
  end

  it("says so when two JVMs with the same inner pid have opened one log", function()
    if shell.run("unshare -pf true").status ~= 0 then
      return pending("needs pid namespaces")
    end
    -- Real JVMs do this only when they start at the same instant, so two shells stand in for them.
    local script = shell.file(
      "share-a-log.sh",
      [[
      spool=$(sed -n 's/.*file="\(.*\)jvm-%p.*/\1/p' "${JDK_JAVA_OPTIONS#@}")
      log=$(mktemp "$spool../log.XXXXXX")
      for _ in 1 2; do unshare -pf sh -c 'sleep 2' 3>> "$log" & done
      sleep 1
      mv "$log" "${spool}jvm-1-2024-05-01_00-00-00.log"
      wait
      ]]
    )
    local ran = support.record("--runtime jvm -- sh " .. shell.quote(script))
    assert.matches("so they share one log", ran.err)
    assert.matches("so they share one log", shell.gcm("run", "memory", ran.path .. "/samples").err)
  end)

  for _, runtime in ipairs({ "jvm", "cpython" }) do
    with_program(runtime, ("joins %s across a time namespace"):format(runtime), function(program)
      if shell.run("unshare -Tf true").status ~= 0 or not support.has_perf_events("") then
        return pending("needs time namespaces and perf events")
      end
      local ran = support.record(("-- unshare -Tf --monotonic 86400 %s 15"):format(program))
      local values = support.values("pause", "why", ran.path)
      assert.is_true(values["why.unknown"] < 0.2 * values["pause.total"])
    end)
  end
end)

describe("attaching to a JVM #unsanitized", function()
  -- Starts the JVM as $jvm, runs the script, and ends the JVM if it is still alive.
  local function with_jvm(program, options, script)
    return run(table.concat({
      ("%s 99999 >out 2>&1 & jvm=$!"):format(
        (program:gsub(" ", " " .. options:gsub("%%", "%%%%") .. " ", 1))
      ),
      'record() { $gcm record --own -p $jvm "$@"; }',
      "logs() { ls -l /proc/$jvm/fd | grep -c gcm-; }",
      until_true("grep -q started out"),
      script,
      "kill -0 $jvm && echo alive; grep -vc '^started' out; kill -CONT $jvm; kill $jvm; wait $jvm",
    }, "\n"))
  end

  with_program("jvm", "is refused if SIGQUIT would end it", function(program)
    local ran = with_jvm(program, "-Xrs", until_true("rm /tmp/.java_pid$jvm") .. "; record --duration 0.2s")
    assert.equal("alive\n0\n", ran.out)
    assert.matches("does not take SIGQUIT", ran.err)
    assert.matches("does not take SIGQUIT", shell.gcm("run", "pause", ran.folder .. "/trace.data").err)
  end)

  for _, options in ipairs({ "", "-XX:-UsePerfData" }) do
    with_program("jvm", "is refused if it is disabled " .. options, function(program)
      local arguments = shell.file("arguments", "-XX:+DisableAttachMechanism\n")
      local ran = with_jvm(program, options .. " @" .. arguments, "record --duration 0.2s")
      assert.equal("alive\n0\n", ran.out)
      assert.matches("DisableAttachMechanism", ran.err)
    end)
  end

  with_program("jvm", "needs no jcmd, and leaves the JVM's own log alone", function(program)
    local options = "-Xlog:gc:file=own.log"
    local script = "PATH= JAVA_TOOL_OPTIONS="
      .. options
      .. " record --duration 0.3s; ls own*; grep -c Using own.log"
    local ran = with_jvm(program, options, script)
    assert.equal("own.log\n1\nalive\n0\n", ran.out)
    assert.is_true(support.values("pause", ran.folder .. "/trace.data")["pause.count"] > 0)
  end)

  with_program("jvm", "records a stopped one at once, and does not touch it", function(program)
    local script = "kill -STOP $jvm; timeout 8 $gcm record --own -p $jvm --duration 0.2s; echo $?; "
      .. "ls -d /tmp/gcm-$jvm-* /tmp/.attach_pid$jvm; grep ShdPnd /proc/$jvm/status | tr -d '0\t'"
    local ran = with_jvm(program, "", script)
    assert.equal("0\nShdPnd:\nalive\n0\n", ran.out)
    assert.matches("is stopped", ran.err)
    assert.is_true(support.values("memory", ran.folder .. "/trace.data")["memory.working_set.peak"] > 40e6)
  end)

  with_program("jvm", "is undone once a JVM that was stopped at the end is continued", function(program)
    local ran = with_jvm(
      program,
      "",
      table.concat({
        "$gcm record --own -p $jvm & recorder=$!",
        until_true("grep -qs memory trace.data/samples && grep -qs Pause trace.data/jvm-*"),
        "kill -STOP $jvm; kill $recorder; wait $recorder; echo $?; logs; kill -CONT $jvm",
        until_true("[ ! -e /tmp/gcm-$jvm-* ]"),
        "logs",
      }, "\n")
    )
    assert.equal("0\n1\n0\nalive\n0\n", ran.out)
  end)

  with_program("jvm", "is undone when gcm is killed", function(program)
    local ran = with_jvm(
      program,
      "",
      table.concat({
        "$gcm record --own -p $jvm & recorder=$!",
        until_true("grep -qs Pause trace.data/jvm-*"),
        "logs; kill -KILL $recorder",
        until_true("[ ! -e /tmp/gcm-$jvm-* ]"),
        "logs",
      }, "\n")
    )
    assert.equal("1\n0\nalive\n0\n", ran.out)
  end)

  with_program("jvm", "is undone by the next attach if the guard is killed too", function(program)
    local ran = with_jvm(
      program,
      "",
      table.concat({
        "$gcm record --own -p $jvm & recorder=$!",
        until_true("grep -qs Pause trace.data/jvm-*"),
        'for id in $(grep -l "^PPid:.$recorder$" /proc/[0-9]*/status | cut -d/ -f3) $recorder; do',
        "  kill -KILL $id; done; wait $recorder",
        "logs; record --force --duration 0.1s; logs; ls -d /tmp/gcm-$jvm-*",
      }, "\n")
    )
    assert.equal("1\n0\nalive\n0\n", ran.out)
  end)

  with_program("jvm", "takes nothing from the JVM's own JFR recording", function(program)
    local options = "-Dkept=s3cret -Xlog:jfr*=error -XX:StartFlightRecording"
    local ran = with_jvm(
      program,
      options,
      table.concat({
        "$gcm record --own -p $jvm -e gc.alloc & recorder=$!",
        until_true("grep -qs Pause trace.data/jvm-*.log"),
        "kill $recorder; wait $recorder",
      }, "\n")
    )
    local path = ran.folder .. "/trace.data"
    assert.equal("", shell.run("grep -rl 's3cret\\|TMPDIR' " .. path).out)
    local summary = support.succeed(("%sfr summary %s/*.jfr"):format(program:match("^(%S+j)ava "), path))
    assert.matches("jdk.GarbageCollection +[1-9]", summary)
    assert.matches("jdk.InitialEnvironmentVariable +0 ", summary)
    assert.matches("jdk.SystemProcess +0 ", summary)
  end)

  with_program("jvm", "covers all of the recorded time, so that an idle one has no pauses", function(program)
    local source = "class Idle { public static void main(String[] a) throws Exception { "
      .. 'System.out.println("started"); Thread.sleep(99999); } }'
    local idle = program:match("%S+") .. " " .. shell.file("Idle.java", source)
    local path = with_jvm(idle, "-Xmn512m", "record --duration 0.1s").folder .. "/trace.data"
    assert.equal(0, support.values("pause", path)["pause.count"])
    local logged = support.succeed("head -1 " .. path .. "/jvm-*.log"):match("^%[%d+ms%]%[(%d+)ns")
    assert.is_true(
      tonumber(logged) < tonumber(shell.read(path .. "/samples"):match("(%d+) recording begins"))
    )
  end)

  with_program("jvm", "gives threads their full names", function(program)
    if not support.has_perf_events("") then
      return pending("needs perf events")
    end
    local path = with_jvm(program, "", "record --duration 0.2s").folder .. "/trace.data"
    assert.matches(
      '"comm": *"collector%-of%-garbage 1"',
      shell.gcm("run", "threads", "--format", "json", path).out
    )
  end)

  with_program("jvm", "happens by itself after -Xlog:disable", function(program)
    local ran = support.record(("-- %s 50"):format((program:gsub(" ", " -Xlog:disable ", 1))))
    assert.is_true(support.values("pause", ran.path)["pause.count"] > 0)
  end)
end)

describe("a host that forks while another of its threads reads a perf.data #unsanitized", function()
  it("leaves the child able to read one", function()
    local program = (os.getenv("GCM_BUILD") or "build") .. "/spec/forking-host"
    assert.equal("0 children hung\n", (support.succeed(program .. " spec/fixtures/perf/sched-6.1.data")))
  end)
end)

describe("a recording without a GC trace", function()
  it("says what would help, and not to record it", function()
    local ran = shell.gcm("run", "pause", support.record("-- true").path)
    assert.matches("it ran no JVM", ran.err)
    assert.is_nil(ran.err:find("record with"))
  end)
end)

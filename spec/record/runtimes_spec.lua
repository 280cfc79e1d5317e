local json = require "dkjson"
local shell = require "spec.support.shell"
local support = require "spec.record.support"

-- Which of gcm's values is the count that the program prints.
local RUNTIMES = {
  { "jvm", "gc.count" },
  { "dotnet", "gc.count" },
  { "go", "gc.count" },
  { "node", "gc.gen2.count" },
  { "cpython", "gc.gen2.count" },
}

local with_program = support.with_program

local function printed_count(ran)
  assert.equal(0, ran.status, ran.err)
  return tonumber((assert(ran.out:match("collections (%d+)"), ran.out)))
end

describe("gcm record on real runtimes #unsanitized", function()
  for _, case in ipairs(RUNTIMES) do
    local runtime, count = case[1], case[2]
    for _, user in ipairs(support.users) do
      with_program(runtime, ("traces %s behind a wrapper as %s"):format(runtime, user[1]), function(program)
        local ran = support.record(("-- sh -c 'cd /; %s 8; true'"):format(program), user[2])
        local values, result = support.values("pause", "gc", "memory", "gc-cpu", ran.path)
        assert.equal(printed_count(ran), values[count])
        assert.is_true(values["pause.count"] >= 8)
        assert.is_true(values["memory.working_set.peak"] > 40e6)
        assert.is_true(
          values["gc.cpu_time"] and values["gc.cpu_time"] > 0 or not support.has_perf_events(user[2])
        )
        for _, input in ipairs(result.inputs) do
          assert.same({ 0, false }, { input.lost, input.truncated }, input.path)
        end
        assert.is_nil(ran.err:find("ms clock"))
        assert.equal("", support.succeed("find " .. ran.path .. " -perm /077"))
      end)
    end
  end

  with_program("jvm", "keeps the user's JVM options, and adds JFR for allocations", function(program)
    local path = support.directory() .. "/with space.data"
    local ran = support.record("--for alloc -- " .. program .. " 2", "JDK_JAVA_OPTIONS=-Dkept=s3cret ", path)
    assert.matches("started s3cret", ran.out)
    local values = support.values("gc", "alloc", path)
    assert.equal(printed_count(ran), values["gc.count"])
    assert.is_true(values["alloc.bytes"] > 10e6)
    assert.equal("", shell.run("grep -rl s3cret " .. shell.quote(path)).out)
  end)

  with_program("cpython", "still runs the user's sitecustomize", function(program)
    local folder = shell.file("sitecustomize.py", "print('customised')\n"):match("(.*)/")
    local ran = support.record("-- " .. program .. " 1", "PYTHONPATH=" .. folder .. " ")
    assert.matches("^customised\nstarted\n", ran.out)
    assert.equal(1, support.values("gc", ran.path)["gc.gen2.count"])
  end)

  with_program("node", "keeps the trace of a Node server that a signal ends", function(program)
    local path = support.directory() .. "/trace.data"
    local line = "%s record --own -o %s -- %s 9999 & %s; kill $!; wait $!"
    local ran =
      shell.run(line:format(support.gcm, path, program, support.wait_for(path .. "/node-*", "MajorGC")))
    assert.equal(143, ran.status)
    assert.is_true(support.values("pause", path)["pause.count"] > 0)
  end)

  with_program("go", "names the process of a gctrace log, and passes the rest of stderr on", function(program)
    local ran = support.record(("-- sh -c 'echo pid $$ >&2; exec %s 3'"):format(program))
    assert.matches("started\n", ran.err)
    assert.equal(tonumber(ran.err:match("pid (%d+)")), shell.dump("gc.pause", ran.path)[1].pid)
  end)

  with_program("go", "gives no pauses, rather than missing ones, if Go never collects", function(program)
    local ran = support.record(("-- %s 0"):format(program), "GOGC=off ")
    assert.equal(0, support.values("pause", "--budget", "pause.max < 1ms", ran.path)["pause.count"])
  end)

  with_program("dotnet", "has a whole .NET trace when --duration ends the program", function(program)
    local line = "%s run pause --own --duration 1500ms --budget 'pause.max < 10s' -- %s 9999"
    local ran = shell.run(line:format(support.gcm, program))
    assert.equal(0, ran.status, ran.err)
  end)

  with_program("dotnet", "finds a .NET process without libcoreclr.so, as in a single file", function(program)
    local folder = support.directory()
    local ran = shell.run(table.concat({
      ("cd %s; library=$(echo %s/shared/*/*/libcoreclr.so)"):format(folder, support.programs),
      "mv $library ${library%/*}/embedded.so; ln -s embedded.so $library",
      program .. " 9999 >out & target=$!",
      support.wait_for("out", "started"),
      "grep -c libcoreclr /proc/$target/maps",
      support.gcm .. " record --own -p $target --duration 0.5s; kill $target",
      "mv ${library%/*}/embedded.so $library",
    }, "\n"))
    assert.equal("0\n", ran.out)
    assert.is_true(support.values("gc", folder .. "/trace.data")["gc.count"] > 0)
  end)

  with_program("dotnet", "leaves the user's own EventPipe trace in place", function(program)
    local own = support.directory() .. "/own.nettrace"
    local settings = "DOTNET_EnableEventPipe=1 DOTNET_EventPipeRundown=0 DOTNET_EventPipeOutputPath="
      .. own
      .. " "
    local ran = support.record("-- " .. program .. " 40", settings)
    assert.equal(printed_count(ran), support.values("gc", own)["gc.count"])
    assert.is_true(support.values("gc", ran.path)["gc.count"] > 0)
  end)

  with_program("cpython", "matches threads across a pid namespace", function(program)
    if shell.run("unshare -pf true").status ~= 0 or not support.has_perf_events("") then
      return pending("needs pid namespaces and perf events")
    end
    local ran = support.record("-- unshare -pf " .. program .. " 30")
    assert.matches("\ngc %d+ %d+ 1 1 ", support.succeed("cat " .. ran.path .. "/python-*.log"))
    local values = support.values("pause", "why", ran.path)
    assert.is_true(values["why.running"] + values["why.cpu_wait"] > 0.9 * values["pause.total"])
  end)

  for _, runtime in ipairs({ "jvm", "dotnet" }) do
    with_program(runtime, ("watches a running %s until it ends"):format(runtime), function(program)
      local folder = support.directory()
      local ran = shell.run(table.concat({
        ("%s 9999 >%s/out & target=$!"):format(program, folder),
        support.wait_for(folder .. "/out", "started"),
        ("TMPDIR=%s %s watch pause memory --own -p $target --every 200ms --format json >%s/results &"):format(
          folder,
          support.gcm,
          folder
        ),
        support.wait_for(folder .. "/results", "reason.:.[SI]"),
        ("kill $target; wait $! && ls %s"):format(folder),
      }, "\n"))
      assert.same({ 0, "out\nresults\n" }, { ran.status, ran.out }, ran.err)
      local sum, total = 0, nil
      for line in io.lines(folder .. "/results") do
        local results = json.decode(line).results
        sum, total = sum + ((results[2].values["pause.count"] or {}).value or 0), results[1].values
      end
      assert.is_true(sum > 0)
      assert.equal(sum, total["pause.count"].value)
      assert.is_true(total["memory.working_set.peak"].value > 40e6)
    end)

    for _, user in ipairs(support.users) do
      with_program(
        runtime,
        ("attaches to an ordinary user's %s as %s"):format(runtime, user[1]),
        function(program)
          local folder = support.directory()
          local path = folder .. "/trace.data"
          local ran = shell.run(table.concat({
            ("%s%s 9999 >%s/out & target=$!"):format(support.ordinary, program, folder),
            support.wait_for(folder .. "/out", "started"),
            ("%s%s record --own -o %s -p $target --duration 0.5s"):format(user[2], support.gcm, path),
            "status=$?; ls /tmp/gcm-$target-*; kill $target && echo pid $target; exit $status",
          }, "\n"))
          assert.equal(0, ran.status, ran.err)
          local pid = assert(tonumber(ran.out:match("^pid (%d+)")), "it must live on, with no files left")
          local values, result = support.values("pause", "memory", path)
          assert.is_true(values["pause.count"] > 0)
          assert.is_true(values["memory.working_set.peak"] > 40e6)
          assert.equal(pid, shell.dump("gc.pause", path)[1].pid)
          assert.same({}, result.warnings)
        end
      )
    end
  end
end)

local json = require "dkjson"
local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local TRACE = "spec/fixtures/usdt/cpython.data" -- 402 pauses
local NO_GC = "spec/fixtures/perf/lost.data.gz"

local function count_after(prefix, trace)
  local ran = shell.run(prefix .. shell.command("run", "pause", trace, "--format", "json"))
  return assert(json.decode(ran.out), ran.err).results[1].values["pause.count"].value
end

local function refusal(status, ...)
  local ran = shell.gcm(...)
  assert.same({ status, "" }, { ran.status, ran.out })
  return ran.err
end

describe("gcm run", function()
  it("reads a pipe twice for --by iteration", function()
    local trace = "spec/fixtures/dotnet/net10-concurrent.nettrace"
    local command = shell.command("run", "duration", "-", "--by", "iteration", "--format", "csv")
    local expected = shell.gcm("run", "duration", trace, "--by", "iteration", "--format", "csv")
    assert.matches("duration.count", expected.out, 1, true)
    assert.equal(expected.out, shell.run(("cat %s | %s"):format(trace, command)).out)
  end)

  it("reads a file, standard input, gzip and zstd alike", function()
    local SKIPPABLE_FRAME = [[printf '\136\052\115\030\001\0\0\0x']]
    assert.equal(402, count_after("", TRACE))
    for _, filter in ipairs({ "cat", "gzip", "zstd -q", SKIPPABLE_FRAME .. "; zstd -q" }) do
      assert.equal(402, count_after(("(%s) < %s | "):format(filter, TRACE), "-"))
    end
  end)

  it("reads a directory as one recording and lists what it skips", function()
    local directory = shell.file("notes.txt", "hello"):match("^(.*)/")
    shell.run(("cp %s %s/data"):format(TRACE, directory))
    local result = shell.json("run", "pause", directory)
    assert.equal(402, result.results[1].values["pause.count"].value)
    assert.matches("skipped.*notes.txt", result.warnings[1])
  end)

  it("names the cause for a missing, empty, foreign or ETW file", function()
    assert.matches("nothing.data: cannot open it: No such file", refusal(3, "run", "pause", "nothing.data"))
    assert.matches("is empty", refusal(3, "run", "pause", shell.file("x", "")))
    assert.matches("at offset 0: this is no trace", refusal(3, "run", "pause", shell.binary))
    assert.matches("ETW.*dotnet%-trace", refusal(3, "run", "pause", shell.file("x.etl", "\0\0\1\0")))
  end)

  it("says what a trace without GC events holds, what fits it and what to record", function()
    local message = refusal(3, "run", "pause", NO_GC)
    assert.matches("gcm record", message)
    assert.matches("It holds sched:sched_switch", message)
    assert.matches("fit it: .*threads", message)
  end)

  it("gives the figures of a lossy trace, and status 3 with --strict", function()
    local script =
      shell.file("x.lua", scripts.metric([[m:sum("x", "count"):observe("sched:sched_switch", 1)]]).source)
    local ran = shell.gcm("run", script, NO_GC)
    assert.equal(0, ran.status)
    assert.matches("521 lost", ran.out)
    assert.equal(3, shell.gcm("run", script, NO_GC, "--strict").status)
  end)

  it("has status 2 for wrong usage and for a script's error", function()
    assert.matches("nearest is `pause`", refusal(2, "run", "puase", TRACE))
    assert.matches("name a metric", refusal(2, "run", TRACE))
    assert.matches("name a trace", refusal(2, "run", "pause"))
    assert.matches("%-%-by takes", refusal(2, "run", "pause", TRACE, "--by", "colour"))
    assert.matches("no format `xls`", refusal(2, "run", "pause", TRACE, "--format", "xls"))
    assert.matches("x.lua:1: ", refusal(2, "run", shell.file("x.lua", "return )"), TRACE))
    assert.matches("defines no metric", refusal(2, "run", shell.file("x.lua", ""), TRACE))
  end)

  it("leaves the file of -o as it was when it fails, and takes the format from its name", function()
    local path = shell.file("out.json", "before")
    refusal(3, "run", "pause", "nothing.data", "-o", path)
    assert.equal("before", shell.read(path))
    assert.equal(0, shell.gcm("run", "pause", TRACE, "-o", path).status)
    assert.equal(1, json.decode(shell.read(path)).format)
    assert.equal("out.json\n", shell.run("ls -A " .. path:match("^(.*)/")).out)
  end)

  it("does not write over its trace", function()
    local path = shell.file("trace.data", shell.read(TRACE))
    assert.matches("would overwrite", refusal(2, "run", "pause", path, "-o", path))
  end)

  it("takes a full disk and a closed pipe as errors, not signals", function()
    assert.matches("No space left", refusal(3, "run", "pause", TRACE, "-o", "/dev/full"))
    assert.equal("3\n", shell.run(("{ %s; echo $? >&2; } | true"):format(shell.command("dump", TRACE))).err)
  end)

  it("has colour only on a terminal, and not with NO_COLOR", function()
    local function on_terminal(environment)
      return shell.run(
        ("TERM=xterm %s script -qec %s /dev/null"):format(
          environment,
          shell.quote(shell.command("run", "pause", TRACE))
        )
      ).out
    end
    assert.matches("\27[1m", on_terminal("NO_COLOR="), 1, true)
    assert.not_matches("\27%[%d+m", on_terminal("NO_COLOR=1"))
    assert.not_matches("\27", shell.gcm("run", "pause", TRACE).out)
  end)
end)

describe("Ctrl-C", function()
  -- The script says when it runs, and then the shell interrupts it.
  local function interrupt(body, feeder)
    local directory = shell.file("x.lua", scripts.metric(body).source):match("^(.*)/")
    local command = shell.command("run", directory .. "/x.lua", "-", "--format", "json")
    return shell.run(([[mkfifo D/in; %s < D/in 2> D/err & exec 3> D/in; %s
      for _ in $(seq 500); do grep -q running D/err && break; sleep 0.02; done
      kill -INT $!; wait $!; status=$?
      cat D/err >&2; exit $status]]):gsub("D/", directory .. "/"):format(command, feeder))
  end
  local STREAM = "spec/fixtures/dotnet/net10-verbose.nettrace.gz"

  it("prints the result so far, marked partial", function()
    local body = [[local x = m:sum("x", "count") m:on("gc.pause", function() x:add(1) print("running") end)]]
    local ran = interrupt(body, ("gzip -dc %s | head -c -1000 >&3"):format(STREAM))
    local result = json.decode(ran.out)
    assert.equal(130, ran.status)
    assert.is_true(result.partial)
    assert.is_true(result.results[1].values.x.value > 0)
  end)

  it("ends a coroutine that runs away", function()
    local body = [[local spin = coroutine.wrap(function() print("running") while true do end end)
      m:on("gc.pause", function() spin() end)]]
    assert.matches("x.lua:1: interrupted", interrupt(body, ("cat %s >&3; exec 3>&-"):format(TRACE)).err)
  end)

  it("ends a script that runs away", function()
    local body = [[m:on("gc.pause", function() print("running") while true do end end)]]
    assert.matches("x.lua:1: interrupted", interrupt(body, ("cat %s >&3; exec 3>&-"):format(TRACE)).err)
  end)
end)

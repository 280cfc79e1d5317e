-- The cases that take too long for CI: traces that outgrow the limits which gcm gives a runtime, and
-- programs that take long to build.
local shell = require "spec.support.shell"
local support = require "spec.record.support"

local until_true = support.until_true

support.succeed("cp spec/suites/harm/programs/* " .. support.programs)

local function with_flood(title, test)
  support.with_program("jvm", title, function(program)
    test((program:gsub(" ", " -Xmn1m ", 1)))
  end, "flood")
end

describe("a trace that outgrows its limit", function()
  with_flood("is whole in the recording: a JVM's log, which is rotated", function(program)
    local ran = support.record(("-- %s 9000 0 </dev/null"):format(program))
    local values, result = support.values("gc", ran.path)
    assert.is_true(tonumber((support.succeed(("cat %s/jvm-*.log | wc -c"):format(ran.path)))) > 8 << 20)
    assert.equal(tonumber(ran.out:match("collections (%d+)")), values["gc.gen0.count"])
    assert.same({}, result.warnings)
  end)

  with_flood("is whole in the recording: 280 MB of JFR under -p", function(program)
    local folder = support.directory()
    shell.run(table.concat({
      ("cd %s; mkfifo in; %s 0 70000 <in >out & jvm=$!; exec 3>in"):format(folder, program),
      until_true("grep -qs started out"),
      support.gcm .. " record --own -e flood.Drop -p $jvm 3>&- & gcm=$!",
      until_true("grep -qs memory trace.data/samples"),
      "printf x >&3",
      until_true("grep -qs collections out"),
      "kill $gcm; wait $gcm; exec 3>&-; wait",
    }, "\n"))
    assert.equal(70000, shell.event_counts(folder .. "/trace.data")["flood.Drop"])
  end)

  support.with_program("node", "is whole in the recording: Node's, in several files", function(program)
    local code = "let n = 0; (function go() { for (let i = 0; i < 500; i++) gc({type: 'minor'}); "
      .. "if (++n < 80) setTimeout(go, 1); })()"
    local ran = support.record(("-- %s -e %s"):format(program:match("%S+ %S+"), shell.quote(code)))
    local values, result = support.values("gc", ran.path)
    assert.is_true(result.inputs[3].events > 1 << 19, "the trace must be longer than one file")
    assert.near(40000, values["gc.gen0.count"], 100)
    assert.same({}, result.warnings)
  end)
end)

describe("Go", function()
  support.with_program("go", "tests start programs that write no trace to their output", function()
    local ran = support.record("-- go test child_test.go", ("cd %s; "):format(support.programs))
    assert.equal(0, ran.status, ran.out)
    assert.is_true(support.values("gc", ran.path)["gc.count"] >= 1)
  end)

  support.with_program("go", "is traced only through the endpoint that is named", function(program)
    local folder = support.directory()
    local ran = shell.run(table.concat({
      ("cd %s; %s >out 2>&1 & service=$!"):format(folder, program),
      until_true("grep -qs started out"),
      ('record() { %s record --own -p $service --duration 0.5s "$@"; }'):format(support.gcm),
      "url=http://$(cat url); record -o without; record -o wrong --pprof $url/nothing",
      "record --pprof $url/debug/pprof/; kill $service; echo $service",
    }, "\n"))
    assert.matches("%(Go%): name its net/http/pprof endpoint.*answers 404", ran.err)
    local _, result = support.values("pause", "why", "--strict", folder .. "/trace.data")
    assert.same({}, result.warnings)
    assert.equal(tonumber(ran.out), shell.dump("gc.pause", folder .. "/trace.data")[1].pid)
  end, "service")
end)

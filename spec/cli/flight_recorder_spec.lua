-- `gcm watch` on processes of the spec's own. A stop of known length is the stall.
local json = require "dkjson"
local shell = require "spec.support.shell"
local support = require "spec.record.support"

local MS = 1000000

local STOPS = shell.file(
  "stops.lua",
  [[return require("gcm").metric("stops", "", function(m)
  m:histogram("stop", "ns"):observe("thread.interval", "duration", { state = "stopped", open = false })
end)]]
)
local WATCH = ("%s watch %s --own --runtime none --every 200ms"):format(support.gcm, STOPS)
local SAVING = " --keep 1s --save saved --budget 'stop.max < 200ms'"

-- Runs shell lines in a new directory. `stop PID` stops a process for at least 300 ms.
local function run(lines)
  local directory = support.directory()
  local prelude = {
    ("cd %s; mkdir tmp; export TMPDIR=$PWD/tmp"):format(directory),
    "stop() { kill -STOP $1; sleep 0.32; kill -CONT $1; }",
    "rows() { timeout 60 sh -c \"until [ \\$(grep -c '^ [0-9].:' out) -ge $1 ]; do sleep 0.05; done\"; }",
    ": >out",
  }
  local ran = shell.run(table.concat(prelude, "\n") .. "\n" .. table.concat(lines, "\n"))
  ran.directory = directory
  ran.shown = shell.read(directory .. "/out")
  return ran
end

local function list(path)
  local names = {}
  for name in shell.run("ls -A " .. path).out:gmatch("[^\n]+") do
    table.insert(names, name)
  end
  return names
end

describe("the flight recorder #unsanitized", function()
  it("saves a stall as an ordinary recording with its report, and one more on a signal", function()
    local ran = run {
      "sleep 60 & service=$!",
      WATCH .. SAVING .. " -p $service >out & watch=$!",
      "rows 1; stop $service",
      support.wait_for("out", "^saved"),
      "ls saved; kill -USR1 $watch",
      "timeout 60 sh -c 'until [ $(grep -c ^saved out) = 2 ]; do sleep 0.05; done'",
      "kill $watch; wait $watch; echo status $?; kill $service",
    }
    local first = ran.out:match("^(%S+)\nstatus 1\n$")
    assert.is_string(first, ran.out .. ran.err)
    assert.matches("over budget: stop.max is", ran.shown)
    assert.equal(2, #list(ran.directory .. "/saved"))
    local incident = ran.directory .. "/saved/" .. first
    local values, result = support.values(STOPS, incident)
    assert.same({}, result.warnings)
    assert.equal(1, values["stop.count"])
    assert.is_true(values["stop.max"] > 250 * MS)
    assert.matches("<html", shell.read(incident .. "/report.html"))
    assert.same({}, list(ran.directory .. "/tmp"))
  end)

  it("makes one recording of a long incident, and removes only its own older ones", function()
    local ran = run {
      "mkdir -p saved/20200101-000000 saved/20200102-000000 saved/kept",
      "echo mine >saved/20200101-000000/samples",
      "printf 'gcm incident 1 20200102-000000 5\\nsamples\\n.incident\\n' >saved/20200102-000000/.incident",
      "echo old >saved/20200102-000000/samples; cp -a saved/20200102-000000/. saved/kept",
      "sleep 60 & service=$!",
      WATCH .. SAVING .. " --keep 10s --save-count 1 -p $service >out & watch=$!",
      "rows 1; for _ in 1 2 3; do stop $service; sleep 0.1; done",
      "kill $service; wait $watch",
    }
    local names = list(ran.directory .. "/saved")
    assert.same({ "20200101-000000", names[2], "kept" }, names)
    assert.equal(3, support.values(STOPS, ran.directory .. "/saved/" .. names[2])["stop.count"])
  end)

  it("gives up an incident that has no room, and watches on", function()
    local ran = run {
      "sleep 60 & service=$!",
      WATCH .. SAVING .. " --save-size 8B -p $service >out 2>err & watch=$!",
      "rows 1; stop $service",
      support.wait_for("err", "not saved"),
      "rows $(($(grep -c '^ [0-9].:' out) + 1)) && echo goes on; kill $service; wait $watch",
    }
    assert.equal("goes on\n", ran.out)
    assert.same({}, list(ran.directory .. "/saved"))
  end)

  it("follows a service across a restart, with one total", function()
    local ran = run {
      "name=orders$$; cp $(command -v sleep) $name",
      WATCH .. " --name $name -o result.json 2>err & watch=$!",
      "for life in 1 2; do",
      "  ./$name 60 & service=$!",
      support.wait_for("err", "watching process '$service'"),
      "  rm -f result.json; " .. support.wait_for("result.json", "results"),
      "  stop $service; sleep 0.1; kill $service",
      support.wait_for("err", "process '$service' has ended"),
      "done",
      "kill $watch; wait $watch",
    }
    assert.equal(0, ran.status, ran.out .. ran.err)
    local result = json.decode(shell.read(ran.directory .. "/result.json"))
    assert.equal(2, result.results[1].values["stop.count"].value)
  end)

  it("takes the oldest process in a cgroup or below it", function()
    local ran = run {
      "mkdir -p group/below; sleep 60 & first=$!; sleep 0.05; sleep 60 & second=$!",
      "echo $second >group/cgroup.procs; echo $first >group/below/cgroup.procs",
      WATCH .. " --cgroup $PWD/group --count 1 >out; echo $first; kill $first $second",
    }
    assert.matches("watching process " .. ran.out:match("%d+") .. " %(sleep%), the oldest of 2", ran.err)
  end)

  it("runs a command with its own streams, reads files that appear late, and tells its status", function()
    if not support.program("cpython") then
      return pending("needs python3")
    end
    local command = ("sleep 0.5; %s 3 >/dev/null; cat; exit 7"):format(support.program("cpython"))
    local watch = support.gcm .. " watch gc --own --every 200ms -o result.json -- sh -c "
    local ran = run { "echo through | " .. watch .. shell.quote(command) }
    assert.same({ 4, "through\n" }, { ran.status, ran.out })
    assert.matches("sh exited with status 7", ran.err)
    local alone = support.record("-- " .. support.program("cpython") .. " 3")
    local result = json.decode(shell.read(ran.directory .. "/result.json"))
    assert.equal(support.values("gc", alone.path)["gc.count"], result.results[1].values["gc.count"].value)
  end)

  it("saves the last of a log, across its rotation, and leaves the log as it is", function()
    local ran = run {
      'pause() { echo "[$1.000s][info][gc] GC($1) Pause Young (Normal) 9M->1M(64M) $2.000ms" >>gc.log; }',
      "pause 0 1",
      support.gcm .. " watch pause gc.log --every 100ms --keep 200ms --save saved \\",
      "  --budget 'pause.max < 100ms' >out & watch=$!",
      "rows 30; pause 1 2; mv gc.log gc.log.1; pause 2 300",
      support.wait_for("out", "^saved"),
      "kill $watch; wait $watch; cat gc.log.1 gc.log | wc -l",
    }
    assert.equal("3\n", ran.out)
    local saved = ran.directory .. "/saved/"
    assert.equal(302 * MS, support.values("pause", saved .. list(saved)[1])["pause.total"])
  end)

  it("lets a command run on after an error in a metric, or with its own output full", function()
    local failing = shell.file(
      "failing.lua",
      'return require("gcm").metric("x", "", function(m) m:on("memory.usage", error) end)'
    )
    local command = " --own --runtime none --every 100ms -- sh -c 'sleep 1; echo survived >>out'"
    local ran = run {
      ("%s watch %s%s &"):format(support.gcm, failing, command),
      ("%s watch threads%s >/dev/full; wait"):format(support.gcm, command),
    }
    assert.equal("survived\nsurvived\n", ran.shown)
    assert.matches("the watch has ended, but its command runs on", ran.err)
  end)

  it("refuses flags that do not go together", function()
    for complaint, words in pairs {
      ["need %-%-save"] = { "-p", "1", "--keep", "5s" },
      ["takes a plain text log"] = { "-", "--save", shell.directory() },
      ["follow one of these"] = { "-p", "1", "--name", "java" },
      ["cannot save to"] = { "-p", "1", "--save", "/dev/null/saved" },
    } do
      local ran = shell.gcm("watch", "pause", table.unpack(words))
      assert.equal(2, ran.status)
      assert.matches(complaint, ran.err)
    end
  end)
end)

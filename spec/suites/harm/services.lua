-- Runs a service of each runtime alone and under each way of recording it, also with gcm killed midway.
--
-- A service says "started", and then collects and writes a mark every 50 ms. Once there is a file
-- `work`, it makes a fixed amount of garbage, writes the number of collections that this took to
-- `count`, opens the marks' pipe anew and says "worked". At SIGTERM it says "terminated" and exits with 7.
local shell = require "spec.support.shell"
local support = require "spec.record.support"

local until_true = support.until_true

support.succeed("cp spec/suites/harm/programs/* " .. support.programs)

-- The status of a service whose parent was killed is known only to a wrapper.
local WRAPPER = "trap 'kill $service' TERM; %s & service=$!; echo $service >pid; "
  .. "wait $service; status=$?; [ $status = 143 ] && { wait $service; status=$?; }; echo $status >status"

local WATCH = "watch gc memory --every 200ms --format json -o results"
local WAYS = {
  { name = "record", words = "record -o trace.data" },
  { name = "run", words = "run gc memory --format json -o results" },
  { name = "watch", words = WATCH },
  { name = "record -p", words = "record -o trace.data", attaches = true },
  {
    name = "record -p with stacks and locks",
    words = "record -g --for stalls -o trace.data",
    attaches = true,
  },
  { name = "watch -p", words = WATCH, attaches = true },
}
local CAN_ATTACH = { jvm = true, dotnet = true, go = true }
local IS_RECORDING =
  "{ grep -qs memory trace.data/samples || [ -s results ] || grep -qs memory tmp/*/samples; }"

-- The disk space of all that gcm made, in KiB. A trace that the guard throws away holds a few pages.
local FOOTPRINT = "echo $(du -sck trace.data tmp/gcm-* /tmp/gcm-$(cat pid)-* 2>/dev/null | tail -1)"
local LEFT_RUNNING = 'grep -lsa "TMPDIR=$PWD/tmp" /proc/[0-9]*/environ'

local function start_lines(runtime, program, way)
  local service = "sh -c " .. shell.quote(WRAPPER:format(program))
  local gcm = way and ("TMPDIR=$PWD/tmp %s %s --own"):format(support.gcm, way.words)
  if not way or way.attaches then
    local pprof = runtime == "go" and "--pprof $(cat url)" or ""
    return {
      service .. " >out 2>err &",
      until_true("grep -qs started out"),
      way and ("%s -p $(cat pid) %s >notices 2>&1 & gcm=$!"):format(gcm, pprof),
    }
  end
  return { ("%s -- %s >out 2>err & gcm=$!"):format(gcm, service), until_true("grep -qs started out") }
end

-- Returns what the service did, and what went wrong around it.
local function run(runtime, program, way, is_killed)
  local folder = support.directory()
  local lines = { "cd " .. folder, "mkdir tmp", table.unpack(start_lines(runtime, program, way)) }
  local function add(...)
    table.move({ ... }, 1, select("#", ...), #lines + 1, lines)
  end
  if way then
    add(until_true(IS_RECORDING), "sleep 1")
  end
  if is_killed then
    add("kill -KILL $gcm; wait $gcm")
  end
  add("touch work", until_true("grep -qs worked out"))
  if is_killed then
    add(until_true("[ ! -e /tmp/gcm-$(cat pid)-* ]"), "sleep 2")
    add(("before=$(%s); sleep 2; after=$(%s)"):format(FOOTPRINT, FOOTPRINT))
    add('[ "${after% *}" -le $((${before% *} + 12)) ] || echo "grew from $before to $after"')
  end
  -- A signal to gcm is passed on to a command. An attached process is left alone.
  if way and not is_killed then
    add("kill $gcm; wait $gcm")
  end
  if not way or is_killed or way.attaches then
    add("kill $(cat pid) || echo it has died")
  end
  add(until_true("[ -s status ]"))
  add(until_true(('[ -z "$(%s)$(ls tmp | grep gcm)" ]'):format(LEFT_RUNNING)))
  add("ls -d /tmp/gcm-$(cat pid)-* /tmp/.attach_pid$(cat pid) /tmp/perf-$(cat pid).map 2>/dev/null")
  local faults = shell.run(table.concat(lines, "\n")).out
  -- The launcher of `java` reports the variable that turns its log on; nothing can keep it from that.
  local errors = support.succeed(("grep -v '^gcm: \\|^NOTE: Picked up' %s/err"):format(folder))
  local status = shell.read(folder .. "/status")
  return {
    behaviour = { out = shell.read(folder .. "/out"), err = errors, status = status },
    count = tonumber(shell.read(folder .. "/count")),
    faults = faults,
    folder = folder,
  }
end

for _, runtime in ipairs({ "jvm", "dotnet", "go", "node", "cpython" }) do
  describe(("a service on %s"):format(runtime), function()
    local alone

    local function with_service(title, test)
      support.with_program(runtime, title, function(program)
        program = runtime == "jvm" and program:gsub(" ", " -Xmn32m -Xms128m ", 1) or program
        program = runtime == "dotnet" and "env DOTNET_GCgen0size=1000000 " .. program or program
        alone = alone or run(runtime, program)
        test(program)
      end, "service")
    end

    with_service("does alone what it should", function()
      local expected = { out = "started\nworked\nterminated\n", err = "to standard error\n", status = "7\n" }
      assert.same(expected, alone.behaviour)
      assert.is_true(alone.count >= 10)
    end)

    for _, way in ipairs(WAYS) do
      for _, is_killed in ipairs({ false, true }) do
        with_service(
          ("is the same under %s%s"):format(way.name, is_killed and ", killed" or ""),
          function(program)
            local ran = run(runtime, program, way, is_killed)
            assert.same(alone.behaviour, ran.behaviour)
            assert.equal("", ran.faults)
            assert.near(alone.count, ran.count, 2 + alone.count * 0.15)
            local is_traced = not way.attaches or CAN_ATTACH[runtime]
            if way.words:find("^record") and is_traced and not is_killed then
              assert.is_true(support.values("gc", ran.folder .. "/trace.data")["gc.count"] >= ran.count)
            end
          end
        )
      end
    end
  end)
end

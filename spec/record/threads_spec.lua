-- Thread states from /proc, held to the kernel's own schedstat and to a stop of known length.
local shell = require "spec.support.shell"
local support = require "spec.record.support"

local MS = 1000000

-- It shares one CPU with a busy loop, is stopped once, and prints its schedstat and the stop's length.
local PROGRAM = [[
import os, signal, subprocess, time
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
print(os.getpid(), open("/proc/self/schedstat").read().split()[0])
busy = subprocess.Popen(["sh", "-c", "while :; do :; done"])
while time.process_time() < 0.25:
    pass
busy.kill()
resume = "until grep -q stopped /proc/$PPID/status; do :; done; sleep 0.3; kill -CONT $PPID"
subprocess.Popen(["sh", "-c", resume])
began = time.monotonic_ns()
os.kill(os.getpid(), signal.SIGSTOP)
stopped = time.monotonic_ns() - began
print(*open("/proc/self/schedstat").read().split()[:2], stopped, flush=True)
time.sleep(0.15)
os._exit(0)
]]

local SUMS = [[return require("gcm").metric("sums", "", function(m)
  m:sum("time", "ns", { by = { "tid", "state" } }):observe("thread.interval", "duration")
end)]]

local function check(prefix)
  local program = shell.write(support.directory() .. "/program.py", PROGRAM)
  local ran = support.record("--runtime none -- /usr/bin/python3 " .. program, prefix)
  local pid, running, waiting, stopped = ran.out:match("^(%d+) %d+\n(%d+) (%d+) (%d+)\n$")
  assert.is_string(pid, ran.out .. ran.err)
  local result, times = shell.json("run", shell.file("sums.lua", SUMS), ran.path), {}
  for _, row in ipairs(result.results[1].tables.time) do
    if row.tid == tonumber(pid) then
      times[row.state] = row.value
    end
  end
  assert.near(tonumber(running), times.running, 30 * MS)
  assert.near(tonumber(waiting), times.runnable, 30 * MS + 0.25 * waiting)
  assert.is_true(times.stopped > 250 * MS and times.stopped < stopped + 50 * MS)
  return ran
end

describe("thread states from /proc #unsanitized", function()
  it("stand in for perf events where those are forbidden", function()
    local wrapper = support.directory() .. "/without_perf"
    support.succeed("cc -o " .. wrapper .. " spec/fixtures/without_perf.c")
    local ran = check(wrapper .. " ")
    assert.matches("estimates from /proc", ran.err)
    local result = shell.json("run", "threads", "pressure", ran.path)
    local total = result.results[1]
    assert.near(os.time(), result.started / 1e9, 600)
    assert.is_string(total.missing["threads.switches"])
    assert.matches("estimates from /proc", table.concat(total.notes, " "))
    if shell.run("cat /proc/pressure/cpu").status == 0 then
      assert.is_true(total.values["pressure.cpu"].value > 50 * MS)
    end
  end)

  it("fill in what an ordinary user's perf events cannot tell", function()
    check(support.ordinary)
  end)
end)

describe("a reading of /proc", function()
  local function intervals(lines)
    local path, list = shell.file("threads", "gcm threads 1\n" .. table.concat(lines, "\n") .. "\n"), {}
    for _, e in ipairs(shell.dump("thread.interval", path)) do
      table.insert(list, ("%s %d"):format(e.state, e.duration // MS))
      assert.is_true(e.estimated)
    end
    return list
  end

  it("dates a wait back from its end, and keeps a state until the thread runs again", function()
    assert.same(
      { "sleeping 706", "runnable 300", "running 4", "io 993", "running 4", "sleeping 993" },
      intervals {
        "1000000000 7 7 0 0 0 0 S - main",
        "2000000000 7 7 10000000 4000000 300000000 1 D io_schedule main",
        "3000000000 7 7 10000000 4000000 0 1 S - main",
        "4000000000 every 10000000",
      }
    )
  end)
end)

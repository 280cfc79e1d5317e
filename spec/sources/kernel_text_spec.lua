local corpus = require "spec.support.corpus"
local expect = require "spec.support.expect"
local shell = require "spec.support.shell"

local MS = 1000000

local STATES = [[
local gcm = require "gcm"
return gcm.metric("states", "Switches by state", function(m)
  local states = m:sum("states", "count", { by = "state" })
  m:on("sched:sched_switch", function(e)
    states:add(1, gcm.symbol(e, "prev_state"))
  end)
end)
]]

local function count_states(path)
  local counts = {}
  for _, row in ipairs(shell.json("run", shell.file("states.lua", STATES), path).results[1].tables.states) do
    counts[row.state] = row.value or row.states
  end
  return counts
end

local function check_threads(text)
  local rows = {}
  for _, row in ipairs(shell.json("run", "threads", text.path).results[1].tables.threads) do
    rows[row.tid] = row
  end
  for _, thread in ipairs(text.expected.threads) do
    local row = assert(rows[thread.tid], thread.tid)
    local slack = (thread.switches + 1) * 1000
    assert.same({ thread.comm, thread.switches }, { row.comm, row.switches })
    assert.equal(thread.preemptions, row.preemptions)
    assert.near(thread.run_ms * MS, row.running, slack, thread.comm)
    assert.near(thread.wait_ms * MS, row.blocked, slack, thread.comm)
  end
end

describe("the text of a kernel trace", function()
  for _, text in ipairs(corpus.traces("perftext")) do
    local expected = text.expected
    it("gives the answers of its binary: " .. text.name, function()
      local counts, input = shell.event_counts(text.path)
      assert.same(expected.events.by_name, counts)
      local lost = expected.lost and (expected.lost.lost_records_sum or expected.lost.overwritten) or 0
      assert.same({ expected.events.total, lost, false }, { input.events, input.lost, input.truncated })
      if expected.prev_states then
        local states = expected.prev_states
        if text.name:find("report") then -- the short form prints R+ as R
          states.R, states["R+"] = states.R + states["R+"], nil
        end
        assert.same(states, count_states(text.path))
      end
      if expected.threads then
        check_threads(text)
      end
      for index, marker in ipairs(expected.markers or {}) do
        local print = shell.dump("ftrace:print", text.path)[index]
        assert.equal(marker.text, print.buf)
        assert.near(marker.time_ns, print.time, 1000)
      end
    end)

    if expected.headers then
      it("has the right columns: " .. text.name, function()
        local events = {}
        for _, e in ipairs(shell.dump("*", text.path)) do
          events[#events + 1] = expected.events.by_name[e.event] and e or nil
        end
        for index, want in ipairs(expected.headers) do
          local e = events[index]
          assert.same({ want.event, want.pid, want.tid, want.cpu }, { e.event, e.pid, e.tid, e.cpu })
          assert.same({ want.comm, want.time_s * 1e9 }, { e.comm or "", e.time })
        end
      end)
    end
  end
end)

local function events_of(glob, ...)
  return shell.dump(glob, shell.file("trace.txt", table.concat({ ... }, "\n") .. "\n"))
end

describe("perf script output", function()
  local SAMPLE = "app 12/13 [001] 5.000100: 250000 cycles:u: "
  local SWITCH = "app 13 [001] 5.000200: sched:sched_switch: prev_comm=app prev_pid=13 prev_prio=120 "
    .. "prev_state=D|K ==> next_comm=a b next_pid=14 next_prio=120"

  it("has stacks, with tabs or as pasted", function()
    for _, indent in ipairs { "\t", "    " } do
      local sample = events_of(
        "cycles:u",
        SAMPLE,
        indent .. "ffffffff81a18758 __schedule+0x4f8 ([kernel.kallsyms])",
        indent .. "  18b8 std::map<int, int>::at(int const&)+0x1f (/usr/bin/app (deleted))",
        indent .. "  9f189 [unknown] (/usr/lib/libc.so.6)",
        indent .. "  7f00 [unknown] ([unknown])"
      )[1]
      local frames = { "__schedule", "std::map<int, int>::at(int const&)", "libc.so.6+0x9f189", "0x7f00" }
      assert.same(frames, sample.stack)
      assert.same({ 250000, "0xffffffff81a18758" }, { sample.period, sample.ip })
    end
  end)

  it("feeds counter samples", function()
    local sample = events_of("counter.sample", SAMPLE .. " 4005d0 main+0x10 (/usr/bin/app)")[1]
    assert.same({ "cycles:u", 250000, "0x4005d0" }, { sample.counter, sample.period, sample.ip })
  end)

  it("is read with any of its columns", function()
    for _, columns in ipairs { "app 13", "app 12/13", "app 13 [001]", "app 13 K    ", "app 12/13 [001] U" } do
      local e = events_of("raw_syscalls:*", columns .. " 5.000100: raw_syscalls:sys_exit: NR 202 = -110")[1]
      assert.same({ "app", 13, 202, -110 }, { e.comm, e.tid, e.id, e.ret })
    end
  end)

  it("is not misled by a thread's name", function()
    for _, comm in ipairs { "x 7/7 [1] y:2", "[ET_NET 0]", "v 1.5: a", "77", "lock-0" } do
      local e = events_of("cycles:u", ("%16s 13 [001] 5.000100: 1 cycles:u: "):format(comm))[1]
      assert.same({ comm, 13, 1 }, { e.comm, e.tid, e.cpu })
    end
  end)

  it("has the fields of any tracepoint", function()
    local events = events_of(
      "s*:*",
      "a 1 [000] 1.000001: sched:sched_stat_runtime: comm=web 2 pid=7 runtime=1296151 [ns]  ",
      "a 1 [000] 1.000002: syscalls:sys_enter_futex: uaddr: 0x7f0010, op: 0x00000080",
      "a 1 [000] 1.000003: syscalls:sys_exit_futex: 0xffffffffffffff92",
      "a 1 [000] 1.000004: sched:sched_stat_runtime: vruntime=18446744073703396767 [ns]"
    )
    assert.same({ "web 2", 7, 1296151 }, { events[1].args.comm, events[1].args.pid, events[1].runtime })
    assert.equal(-6154849, events[4].vruntime)
    assert.same({ 0x7f0010, 128, -110 }, { events[2].uaddr, events[2].op, events[3].ret })
  end)

  it("does not start at the records that perf makes up at time 0", function()
    local first = shell.dump("PERF_RECORD_COMM", "spec/fixtures/perftext/switch-cpu.script.txt.gz")[1]
    assert.same({ "init", 18154741000 }, { first.comm, first.time })
  end)

  it("reports damaged and cut lines, and passes over the shell's", function()
    local damaged = SWITCH:gsub("next_pid=14", "next_pid=?")
    local lines = { "$ perf script", SWITCH, damaged, SWITCH, SWITCH:sub(1, -16) }
    local path = shell.file("trace.txt", table.concat(lines, "\n"))
    local counts, input = shell.event_counts(path)
    assert.same({ { ["sched:sched_switch"] = 2 }, 1, true }, { counts, input.lost, input.truncated })
    assert.same({ D = 2 }, count_states(path))
  end)
end)

describe("ftrace text", function()
  local WAKING = "sched_waking: comm=app pid=9 prio=120 target_cpu=001"

  it("is read with any of its columns", function()
    for _, columns in ipairs {
      "        my-app-2-31      [002] d.h3.",
      "        my-app-2-31      (     30) [002] d.h3.",
      "        my-app-2-31      (-------) [002]",
      "second:         my-app-2-31    [002]",
      "my-app-2-31      2d.h3.",
    } do
      local e = events_of("sched:sched_waking", columns .. "    87.940001: " .. WAKING)[1]
      assert.same({ "my-app-2", 31, 2, 87940001000, 9 }, { e.comm, e.tid, e.cpu, e.time, e.args.pid })
    end
  end)

  it("marks a gap before the event that ends it", function()
    for _, gap in ipairs { "CPU:2 [453 EVENTS DROPPED]", "CPU:2 [LOST 453 EVENTS]" } do
      local lost = events_of("PERF_RECORD_LOST", gap, "app-31 [002] 1.000001: " .. WAKING)[1]
      assert.same({ 453, 2, 1000001000 }, { lost.lost, lost.cpu, lost.time })
    end
  end)

  it("takes a gap of unknown size for a loss", function()
    local event = "app-31 [002] 1.000001: " .. WAKING .. "\n"
    for _, gap in ipairs { "CPU:2 [EVENTS DROPPED]\n", "CPU:2 [LOST EVENTS]\n" } do
      local listing = shell.json("events", shell.file("trace.txt", event .. gap .. event))
      assert.equal(1, listing.inputs[1].lost)
      assert.matches("lower bound", table.concat(listing.warnings))
    end
  end)

  it("has system calls as the kernel prints them", function()
    local events = events_of(
      "syscalls:*",
      "app-31 [002] ..... 1.000001: sys_futex(uaddr: 7f0010, op: 80)",
      "app-31 [002] ..... 1.000002: sys_futex -> 0x1"
    )
    assert.same({ "syscalls:sys_enter_futex", "syscalls:sys_exit_futex" }, expect.column(events, "event"))
    assert.same({ 128, 1 }, { events[1].op, events[2].ret })
  end)

  it("is refused with the reason when it has no events in seconds", function()
    for text, reason in pairs {
      ["# tracer: function_graph\n 1)   0.5 us | f();\n"] = "function_graph",
      ["# tracer: nop\n app-31 [002] d.h3. 8794: " .. WAKING .. "\n"] = "not in seconds",
    } do
      local ran = shell.gcm("events", shell.file("trace", text))
      assert.equal(3, ran.status)
      assert.truthy(ran.err:find(reason, 1, true), ran.err)
    end
  end)
end)

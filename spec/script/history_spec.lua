local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local SCHEDULER = "spec/fixtures/perf/sched-6.1.data"

describe("m:states", function()
  local HELPER = 'return function(m, ...) return m["sta" .. "tes"](m, ...) end'
  local SCRIPT = [[local look = require "look"
    return require("gcm").metric("held", "", function(m)
      %s
      local held, count = m:sum("held", "ns"), 0
      m:on("thread.interval", { state = "runnable" }, function(e)
        count = count + 1
        if count <= 3 or count == 50 then print(count) end
        if count > 2 and e.cpu then
          for _, turn in ipairs(look(m, { cpu = e.cpu }, e.start, e.start + e.duration)) do
            held:add(turn.state == "running" and turn.duration or nil)
          end
        end
      end)
    end)]]

  local function run(asks, line)
    local directory = shell.directory()
    shell.write(directory .. "/look.lua", HELPER)
    local script = shell.write(directory .. "/held.lua", SCRIPT:format(asks))
    return shell.run(line:format(shell.command("run", script, "--format", "csv"), SCHEDULER))
  end

  it("gives the same, and prints once, whether or not the script asked ahead", function()
    local asked = run("m:states()", "%s %s")
    assert.matches("held,[1-9]%d+,ns", asked.out)
    assert.equal("1\n2\n3\n50\n", asked.err)
    assert.same(asked, run("", "%s %s"))
    assert.same(asked, run("", "(%s -) < %s"))
  end)
end)

describe("a script that catches errors", function()
  it("still gets its history, and prints only what it then finds", function()
    local body = [[local found = 0
      m:on("sched:sched_switch", function(e)
        found = found + (pcall(m.states, m, { cpu = e.cpu }, e.time - 1, e.time) and 1 or 0)
      end)
      m:flush(function() print(found) end)]]
    assert.equal(
      shell.event_counts(SCHEDULER)["sched:sched_switch"] .. "\n",
      shell.gcm("eval", body, SCHEDULER).err
    )
  end)
end)

describe("m:thread", function()
  local EVENTS = {
    { event = "gc.thread", time = 1, pid = 1, tid = 2, role = "pause" },
    {
      event = "thread.name",
      time = 2,
      pid = 101,
      tid = 102,
      comm = "GC",
      thread = 0,
      local_pid = 1,
      local_tid = 2,
    },
    { event = "thread.name", time = 3, pid = 2, tid = 2, comm = "kthreadd", thread = 1 },
    { event = "work", time = 4, pid = 50, tid = 51, comm = "worker" },
  }

  local function described(arguments)
    local body = [[m:on("work", function() local t = m:thread(%s) or {}
      m:note(("%%s %%s/%%s %%s/%%s %%s"):format(t.comm, t.pid, t.tid, t.local_pid, t.local_tid, t.role))
    end)]]
    return scripts.run(body:format(arguments), EVENTS).results[1].notes[1]
  end

  it("knows a thread's name, ids and role by each of its ids", function()
    for _, arguments in ipairs({ "2", "102", '102, "tid"', '2, "local_tid"', '0, "thread"' }) do
      assert.equal("GC 101/102 1/2 pause", described(arguments))
    end
  end)

  it("tells a thread outside the namespace from one inside with the same number", function()
    assert.equal("kthreadd 2/2 2/2 nil", described('2, "tid"'))
  end)

  it("knows one that only a source has named, and no other", function()
    assert.equal("worker 50/51 50/51 nil", described("51"))
    assert.equal("nil nil/nil nil/nil nil", described("999"))
  end)
end)

describe("m:samples", function()
  local BODY = [[m:on("ask", function(e)
    local samples, complete = m:samples(e.from, e.to, %s)
    local words = { tostring(complete) }
    for _, s in ipairs(samples) do
      table.insert(words, ("%%s:%%d@%%d/%%d"):format(s.counter, s.period, s.time, s.tid))
    end
    m:note(table.concat(words, " ")) end)]]

  it("gives those from one time until another, of some threads or all", function()
    local events = {}
    for time = 1, 5 do
      local counter = time == 3 and "faults" or "cycles"
      events[time] =
        { event = "counter.sample", time = time, tid = time % 2, counter = counter, period = 10 * time }
    end
    table.insert(events, { event = "ask", time = 6, from = 2, to = 5 })
    local function asked(tids)
      return scripts.run(BODY:format(tids), events).results[1].notes[1]
    end
    assert.equal("true cycles:20@2/0 faults:30@3/1 cycles:40@4/0", asked("nil"))
    assert.equal("true faults:30@3/1", asked("{ 1, 9 }"))
  end)

  it("says when the oldest are gone", function()
    local flood = [[m:on("flood", function()
      for _ = 1, 140000 do m:emit("counter.sample", { counter = "cycles", period = 1 }) end end)]]
    local events = {
      { event = "flood", time = 1, tid = 1 },
      { event = "ask", time = 2, from = 1, to = 2 },
      { event = "ask", time = 3, from = 2, to = 3 },
    }
    assert.same({ "false", "true" }, scripts.run(flood .. BODY:format("{}"), events).results[1].notes)
  end)
end)

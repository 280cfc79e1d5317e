local counting = require "gcm.counters.counting"
local machines = require "spec.counters.machines"
local names = require "gcm.counters.names"
local refusal = require "gcm.counters.refusal"

local function one(text, machine)
  return assert(names.parse({ text }, machine or machines.plain()))[1][1]
end

local function codes(text, machine)
  local list = {}
  for _, event in ipairs(one(text, machine).events) do
    list[#list + 1] = { event.type, event.config }
  end
  return list
end

local function problem(text, machine)
  local groups, message = names.parse({ text }, machine or machines.plain())
  assert.is_nil(groups)
  return message
end

describe("counter names", function()
  it("take BenchmarkDotNet's thirteen, long and short", function()
    for _, case in ipairs({
      { "Timer", "timer", 1, 0 },
      { "TotalIssues", "issues", 0, 1 },
      { "BranchInstructions", "branch", 0, 4 },
      { "CacheMisses", "miss", 0, 3 },
      { "BranchMispredictions", "mispred", 0, 5 },
      { "TotalCycles", "cycles", 0, 0 },
      { "UnhaltedCoreCycles", "unCoreCycles", 0, 0 },
      { "InstructionRetired", "retired", 0, 1 },
      { "UnhaltedReferenceCycles", "unRefCycles", 0, 9 },
      { "LlcReference", "llcRef", 0, 2 },
      { "LlcMisses", "llcMiss", 0, 3 },
      { "BranchInstructionRetired", "branchInst", 0, 4 },
      { "BranchMispredictsRetired", "branchMisp", 0, 5 },
    }) do
      assert.same({ { case[3], case[4] } }, codes(case[1]))
      assert.same({ { case[3], case[4] } }, codes(case[2]))
      assert.equal("lower", one(case[1]).better)
    end
  end)

  it("count the last-level cache for LlcMisses and LlcReference, or nothing", function()
    assert.same({ { 3, 0x10002 } }, codes("LlcMisses", machines.arm()))
    assert.same({ { 3, 0x2 } }, codes("llcRef", machines.arm()))
    local amd = machines.plain({ ["/proc/cpuinfo"] = "vendor_id\t: AuthenticAMD" })
    assert.matches("second level", one("LlcMisses", amd).unavailable)
    assert.same({ { 0, 3 } }, codes("CacheMisses", amd))
  end)

  it("encode cache events, raw codes and tracepoints as perf_event_open(2) says", function()
    assert.same({ { 3, 0x10000 } }, codes("L1-dcache-load-misses"))
    assert.same({ { 3, 0x102 } }, codes("LLC-stores"))
    assert.same({ { 3, 0x10004 } }, codes("iTLB-load-misses"))
    assert.same({ { 4, 0x1c2 } }, codes("r1c2"))
    assert.same({ { 2, 314 } }, codes("sched:sched_switch"))
  end)

  it("encode a PMU's own events and terms, also over split bit ranges", function()
    assert.same({ { 4, 0x01cd } }, codes("mem-loads"))
    assert.equal(3, one("cpu/mem-loads/").events[1].config1)
    assert.same({ { 4, 0x1000402c3 } }, codes("cpu/event=0x1c3,umask=2,edge/"))
    assert.matches("no event or term 'umsk'", problem("cpu/event=1,umsk=2/"))
    assert.matches("'0x100' is no value for the term umask", problem("cpu/umask=0x100/"))
    assert.matches("no PMU called uncore_imc", one("uncore_imc/data_reads/").unavailable)
  end)

  it("keep groups, and give their modifiers to each member", function()
    local groups = names.parse({ "task-clock, {cycles,instructions}:u", "task-clock" }, machines.plain())
    assert.equal(2, #groups)
    assert.same({ "cycles:u", "instructions:u" }, { groups[2][1].name, groups[2][2].name })
    assert.is_true(groups[2][2].events[1].exclude_kernel)
    assert.is_false(groups[2][2].events[1].exclude_user)
    assert.equal(2, one("cycles:pp").events[1].precise_ip)
  end)

  it("have a default period, a chosen one and a smallest one", function()
    assert.equal(1000000, one("cpu-clock").period)
    local chosen = one("cycles/period=50000/u")
    assert.same({ "cycles:u", 50000 }, { chosen.name, chosen.period })
    assert.equal("cpu/event=1/", one("cpu/event=1,period=5000/").name)
    assert.matches("smallest period of cycles is %d+, not 10$", problem("cycles/period=10/"))
    assert.matches("whole number", problem("cycles/period=soon/"))
  end)

  it("refuse unknown names, and bad syntax with an example", function()
    assert.matches("no counter `instrucions`", problem("instrucions"))
    assert.matches("modifier 'S'", problem("cycles:S"))
    assert.matches("takes no term 'freq'", problem("cycles/freq=99/"))
    for _, text in ipairs({ "", "cycles,,faults", "{cycles", "{{cycles}}", "{}" }) do
      assert.matches("such as", problem(text))
    end
  end)

  it("go to both PMUs of a hybrid CPU, or to the one that is named", function()
    assert.same({ { 0, 10 << 32 | 1 }, { 0, 4 << 32 | 1 } }, codes("instructions", machines.hybrid()))
    assert.same({ { 10, 0xc0 }, { 4, 0xc0 } }, codes("rc0", machines.hybrid()))
    assert.same({ { 0, 4 << 32 } }, codes("cpu_core/cycles/", machines.hybrid()))
    assert.equal("0-7", one("cpu_core/cycles/", machines.hybrid()).events[1].cpus)
  end)
end)

describe("counting", function()
  local EACCES, ENOENT = 13, 2

  -- A meter whose kernel answers each event with `refuse(event)`, and whose slots read as given.
  local function open(text, machine, refuse, readings)
    local meter = { opened = {}, slots = 0 }
    function meter:add(events)
      for position, event in ipairs(events) do
        if refuse and refuse(event) then
          return nil, refuse(event), position
        end
      end
      table.insert(self.opened, events)
      self.slots = self.slots + #events
      return self.slots - #events + 1
    end
    function meter.reading(_, _, slot)
      return table.unpack(readings[slot])
    end
    return counting.open(meter, assert(names.parse({ text }, machine)), machine), meter
  end

  it("adds up the PMUs of a hybrid CPU without scaling either", function()
    local readings = { { 300, 100, 30 }, { 600, 100, 30 }, { 700, 100, 70 }, { 2100, 100, 70 } }
    local tallies, meter = open("{cycles,instructions}", machines.hybrid(), nil, readings)
    assert.same({ "cpu_atom", "cpu_atom" }, { meter.opened[1][1].pmu, meter.opened[1][2].pmu })
    assert.same({ 1000 }, { counting.count(meter, 1, tallies[1]) })
    assert.same({ 2700 }, { counting.count(meter, 1, tallies[2]) })
  end)

  it("does not scale one PMU of a hybrid CPU up to the time spent on the other", function()
    local tallies, meter = open("cpu_core/cycles/", machines.hybrid(), nil, { { 700, 100, 70 } })
    assert.same({ 700 }, { counting.count(meter, 1, tallies[1]) })
  end)

  it("scales an event of a PMU that lists its CPUs but is the only one, as on ARM", function()
    local tallies, meter = open("armv8/config=8/", machines.arm(), nil, { { 600, 100, 60 } })
    assert.same({ 1000, 0.6 }, { counting.count(meter, 1, tallies[1]) })
  end)

  it("scales a multiplexed counter, and has no count for one whose turn never came", function()
    local tallies, meter = open("cycles,branches", machines.plain(), nil, { { 250, 100, 25 }, { 0, 100, 0 } })
    assert.same({ 1000, 0.25 }, { counting.count(meter, 1, tallies[1]) })
    assert.is_nil(counting.count(meter, 1, tallies[2]))
  end)

  it("counts the rest of a group whose leader is unavailable", function()
    local tallies, meter = open("{cycles,task-clock}", machines.virtual(), function(event)
      return event.type == 0 and ENOENT
    end)
    assert.matches("no hardware counters", tallies[1].missing)
    assert.same({ 1 }, tallies[2].slots)
    assert.equal(1, #meter.opened)
  end)

  it("narrows to user mode without permission, unless that would give a false zero", function()
    local tallies = open("cycles,cycles:k,cpu-migrations,context-switches", machines.plain(), function(event)
      return not event.exclude_kernel and EACCES
    end)
    assert.is_true(tallies[1].user_only)
    assert.matches("perf_event_paranoid is 2.*perf_event_paranoid=1", tallies[2].missing)
    assert.matches("perf_event_paranoid is 2.*perf_event_paranoid=1", tallies[3].missing)
    assert.is_true(tallies[4].from_usage)
  end)

  it("takes page faults from getrusage only where no event opens", function()
    local narrowed = open("page-faults", machines.plain(), function(event)
      return not event.exclude_kernel and EACCES
    end)[1]
    local denied = open("page-faults", machines.plain(), function()
      return EACCES
    end)[1]
    assert.same({ true, nil }, { narrowed.user_only, narrowed.from_usage or nil })
    assert.same({ nil, true }, { denied.user_only, denied.from_usage })
  end)
end)

describe("a refusal", function()
  it("names perf_event_paranoid with its value", function()
    local machine = machines.plain({ ["/proc/sys/kernel/perf_event_paranoid"] = "3" })
    assert.matches("is 3.*sysctl kernel.perf_event_paranoid=2", refusal.explain(13, one("cycles"), machine))
  end)

  it("names a container's seccomp filter", function()
    local machine = machines.plain({ ["/proc/self/status"] = "CapEff:\t00000000a80425fb\nSeccomp:\t2" })
    assert.matches("seccomp.*%-%-cap%-add PERFMON", refusal.explain(1, one("task-clock"), machine))
  end)

  it("tells a CPU that lacks one counter from a machine that has none", function()
    assert.matches("this CPU does not have it", refusal.explain(2, one("bus-cycles"), machines.plain()))
    assert.matches("virtual machines", refusal.explain(2, one("bus-cycles"), machines.virtual()))
  end)
end)

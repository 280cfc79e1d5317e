local phases = require "gcm.phases"

local function outline(timer)
  local lines = {}
  for phase in timer:each() do
    local kind = phase.concurrent and "concurrent" or "pause"
    lines[#lines + 1] = ("%s %d %s %d+%d"):format(
      phases.path(phase),
      phase.level,
      kind,
      phase.start,
      phase.duration
    )
  end
  return lines
end

local function cycle()
  local timer = phases.new()
  timer:begin_pause("Mark Start", 0)
  timer:begin_phase("Roots", 1)
  timer:end_phase(4)
  timer:end_pause(5)
  timer:begin_concurrent("Mark", 5)
  timer:begin_phase("Follow", 10)
  timer:end_phase(90)
  timer:end_concurrent(100)
  timer:begin_pause("Mark End", 100)
  timer:end_pause(107)
  return timer
end

describe("the phase timer", function()
  it("lists parents first, and gives sub-phases their parent's type", function()
    assert.same({
      "Mark Start 0 pause 0+5",
      "Mark Start > Roots 1 pause 1+3",
      "Mark 0 concurrent 5+95",
      "Mark > Follow 1 concurrent 10+80",
      "Mark End 0 pause 100+7",
    }, outline(cycle()))
  end)

  it("sums top-level pauses only", function()
    assert.same({ 12, 7 }, { cycle():sum_of_pauses(), cycle():longest_pause() })
  end)

  it("visits all phases, or those of one type", function()
    local names = {}
    local function note(phase)
      names[#names + 1] = phase.name
    end
    cycle():visit({ concurrent = note })
    assert.same({ "Mark", "Follow" }, names)
    cycle():visit(note)
    assert.equal(7, #names)
  end)

  it("emits each phase with its parents' names", function()
    local seen = {}
    local function emit(_, type, fields)
      seen[#seen + 1] = ("%s %s/%s %d"):format(type, fields.parent, fields.name, fields.collection)
    end
    cycle():emit({ emit = emit }, { collection = 3 })
    assert.same({ "gc.phase Mark Start/Roots 3", "gc.phase nil/Mark 3" }, { seen[2], seen[3] })
  end)

  it("nests six levels and no more", function()
    local timer = phases.new()
    timer:begin_pause("0", 0)
    for level = 1, 5 do
      timer:begin_phase(tostring(level), level)
    end
    assert.equal(6, timer:depth())
    assert.error_matches(function()
      timer:begin_phase("6", 6)
    end, "deeper than 6 levels")
  end)

  for message, misuse in pairs({
    ["while no phase is open"] = "t:end_pause(1)",
    ["outside any pause"] = "t:begin_phase('a', 1)",
    ['"b" begins while "a" is open'] = "t:begin_pause('a', 1) t:begin_concurrent('b', 2)",
    ['"a > b" is open, which needs end_phase'] = "t:begin_pause('a', 1) t:begin_phase('b', 2) t:end_pause(3)",
    ["needs end_concurrent"] = "t:begin_concurrent('a', 1) t:end_pause(3)",
    ["not before its start"] = "t:begin_pause('a', 2) t:end_pause(1)",
    ["never ended"] = "t:begin_pause('a', 2) t:each()",
  }) do
    it("blames the caller's line: " .. message, function()
      local _, err = pcall(load(misuse, "=script", "t", { t = phases.new() }))
      assert.matches("^script:1: phase timer: .*" .. message, err)
    end)
  end

  it("nests phases that were reported whole", function()
    local timer = phases.nest({
      { name = "inner", level = 1, concurrent = false, start = 10, duration = 2 },
      { name = "deep", level = 3, concurrent = false, start = 11, duration = 1 },
      { name = "stray", level = 1, concurrent = false, start = 50, duration = 2 },
      { name = "pause", level = 0, concurrent = false, start = 10, duration = 5 },
      { name = "late", level = 1, concurrent = true, start = 20, duration = 5 },
      { name = "cycle", level = 0, concurrent = true, start = 0, duration = 99 },
    })
    assert.same({
      "cycle 0 concurrent 0+99",
      "pause 0 pause 10+5",
      "pause > inner 1 pause 10+2",
      "pause > inner > deep 3 pause 11+1",
      "cycle > late 1 concurrent 20+5",
      "stray 1 pause 50+2",
    }, outline(timer))
    assert.equal(5, timer:sum_of_pauses())
  end)
end)

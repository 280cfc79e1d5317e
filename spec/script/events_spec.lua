local gcm = require "gcm"
local scripts = require "spec.support.scripts"

local PROBES = "spec/fixtures/usdt/cpython.data" -- 402 collections
local TICKS = {
  { event = "app:tick", time = 10, pid = 1, tid = 2, cpu = 0, comm = "app", size = 5, args = { pid = 77 } },
  { event = "app:tick", time = 20, pid = 1, tid = 3, cpu = 1, comm = "app", size = 7, args = { pid = 78 } },
  { event = "app:tock", time = 30, pid = 1, tid = 2, size = 100 },
}

local function sum_of(subscription, trace)
  return scripts.run('local x = m:sum("x", "count") ' .. subscription, trace or TICKS):value("x")
end

describe("a handler", function()
  it("gets the types that its name or glob matches", function()
    assert.equal(12, sum_of [[m:on("app:tick", function(e) x:add(e.size) end)]])
    assert.equal(112, sum_of [[m:on("app:t?c*", function(e) x:add(e.size) end)]])
  end)

  it("gets only what passes `where`", function()
    assert.equal(7, sum_of [[m:on("app:*", { tid = 3 }, function(e) x:add(e.size) end)]])
    assert.equal(105, sum_of [[m:on("app:*", { size = { 5, 100 }, pid = 1 }, function(e) x:add(e.size) end)]])
    assert.equal(7, sum_of [[m:on("app:tick", { ["args.pid"] = 78 }, function(e) x:add(e.size) end)]])
  end)

  it("can have the events passed over that it finds too short", function()
    local waits = {}
    for index, duration in ipairs { 1, 20, 3, 20, 400 } do
      waits[index] = { event = "gc.stall", time = 1000 * index, duration = duration }
    end
    local longest_so_far = [[local set_least
      set_least = m:on_longer("gc.stall", nil, function(e) x:add(e.duration) set_least(e.duration) end)]]
    assert.equal(441, sum_of(longest_so_far, waits))
  end)

  it("can take fields as its arguments, and emit them so", function()
    assert.equal(
      172,
      sum_of [[m:on_fields("app:tick", { "size", "tid", "args.pid" }, function(a, b, c)
      x:add(a + b + c)
    end)]]
    )
    assert.equal(
      30,
      sum_of [[local emit = m:emitter("gc.stall", { "duration", "name", "tid" })
      m:on_fields("app:tick", { "size" }, function(size) emit(size, "wait", 9) end)
      m:on("gc.stall", { name = "wait" }, function(e) x:add(e.duration + e.tid) end)]]
    )
    assert.equal(7, sum_of [[m:on_fields("app:tick", { "size" }, { tid = 3 }, function(a) x:add(a) end)]])
    assert.error_matches(function()
      sum_of [[m:on_fields("app:tick", { "sise" }, print)]]
    end, "app:tick has no field `sise`")
    assert.error_matches(function()
      sum_of [[m:emitter("gc.stall", { "durtion" })]]
    end, "the nearest is `duration`")
  end)

  it("finds the header under e and a clashing field under e.args, in a copy too", function()
    assert.equal(2, sum_of [[m:on("app:tick", function(e) x:add(e.pid) end)]])
    assert.equal(155, sum_of [[m:on("app:tick", function(e) x:add(e.args.pid) end)]])
    assert.equal(155, sum_of [[m:on("app:tick", function(e) x:add(gcm.copy(e).args.pid) end)]])
    assert.equal(100, sum_of [[m:on("app:tock", function(e) x:add(gcm.copy(e).args.size) end)]])
  end)

  it("reads a field rightly that it first wants after hundreds of events", function()
    local subscription = [[local n = 0
      m:on("sdt_python:gc__start", function(e)
        n = n + 1
        x:add(n > 300 and e.args.arg1 == e.arg1 and e.event == "sdt_python:gc__start" and 1 or 0)
      end)]]
    assert.equal(102, sum_of(subscription, PROBES))
  end)

  it("fails loudly on an event that it has kept, but not on a copy", function()
    local keep = [[local x, kept = m:sum("x", "count")
      m:on("app:tick", function(e) x:add(kept and kept.size) kept = %s end)]]
    assert.matches("test.lua:2: an event is valid only during", scripts.failure(keep:format("e"), TICKS))
    assert.equal(5, scripts.run(keep:format("gcm.copy(e)"), TICKS):value("x"))
  end)

  it("gets stacks as handles that stay valid and are equal when the frames are", function()
    local result = scripts.run(
      [[local seen = {}
      m:on("sample", function(e) seen[e.stack] = (seen[e.stack] or 0) + 1 end)
      m:finish(function()
        for stack, count in pairs(seen) do m:note(count .. " " .. table.concat(stack:frames(), "<")) end
      end)]],
      { { event = "sample", stack = { "leaf", "main" } }, { event = "sample", stack = { "leaf", "main" } } }
    )
    assert.same({ "2 leaf<main" }, result.results[1].notes)
  end)
end)

describe("a typo", function()
  it("in a uniform type or its field fails before any event is read", function()
    assert.matches("test.lua:1: .*nearest is `gc.pause`", scripts.failure([[m:on("gc.puase", print)]], TICKS))
    local where = [[m:on("gc.pause", { reson = "x" }, print)]]
    assert.matches("test.lua:1: .*nearest is `reason`", scripts.failure(where, TICKS))
  end)

  it("in a raw field fails when it is read, with the line, the event and a traceback", function()
    local message = scripts.failure('m:on("app:tick", function(e)\nlocal _ = e.sise end)', TICKS)
    assert.matches("test.lua:2: app:tick has no field `sise`; the nearest is `size`", message, 1, true)
    assert.matches("while handling app:tick at time 10 on thread 2", message, 1, true)
    assert.matches("stack traceback:\n  test.lua:2", message, 1, true)
  end)

  it("is nil through gcm.field", function()
    assert.equal(2, sum_of [[m:on("app:tick", function(e) x:add(gcm.field(e, "sise") or 1) end)]])
  end)

  it("in a raw type makes the value missing, and names the nearest", function()
    local value, why = sum_of [[m:on("app:tik", function() x:add(1) end)]]
    assert.is_nil(value)
    assert.equal("the trace has no app:tik events; the nearest is `app:tick`", why)
  end)

  it("in --set names the nearest parameter", function()
    local message = scripts.failure([[m:param("limit", 1, "")]], TICKS, { set = { limt = 2 } })
    assert.matches("nearest is `limit`", message)
  end)
end)

describe("m:param", function()
  it("takes the default's type, with units, by plain or qualified name", function()
    local body = [[m:sum("x", "ns"):add(m:param("limit", 1, "") + (m:param("on", false, "") and 1 or 0))]]
    assert.equal(1, scripts.run(body, TICKS):value("x"))
    assert.equal(
      2500001,
      scripts.run(body, TICKS, { set = { ["test.limit"] = "2.5ms", on = true } }):value("x")
    )
  end)
end)

describe("m:span", function()
  it("pairs by thread and counts what is left over", function()
    local result = scripts.run(
      [[local x = m:histogram("x", "ns") m:span("in", "out", function(b, e) x:add(e.time - b.time) end)]],
      {
        { event = "out", time = 1, tid = 9 },
        { event = "in", time = 10, tid = 1 },
        { event = "in", time = 11, tid = 2 },
        { event = "out", time = 15, tid = 2 },
        { event = "out", time = 30, tid = 1 },
        { event = "in", time = 40, tid = 1 },
      }
    )
    assert.same({ 4, 20 }, { result:value("x.min"), (result:value("x.max")) })
    assert.matches("1 unmatched in event", result.warnings[1])
    assert.matches("1 unmatched out event", result.warnings[2])
  end)
end)

describe("an adapter", function()
  local ADAPTER = [[local gcm = require "gcm"
    return gcm.adapter("ticks", { emits = { "gc.pause" } }, function(a)
      print("built")
      a:on("app:tick", function(e)
        a:emit("gc.pause", { start = e.time - e.size, duration = e.size, runtime = "toy" })
      end)
    end)]]

  local function run(metric)
    local printed = {}
    local options = {
      print = function(text)
        table.insert(printed, text)
      end,
    }
    return assert(gcm.run({ gcm.script("ticks.lua", ADAPTER), metric }, { gcm.events(TICKS) }, options)),
      printed
  end

  it("gives a new runtime the shipped metrics, and its events inherit the header", function()
    local result = run("pause")
    assert.equal(12, result:value("pause.total"))
    assert.equal(1, result.results[1].tables["pause.longest"][1].pid)
  end)

  it("runs only when what it emits is wanted", function()
    assert.same({ "built\n" }, select(2, run("pause")))
    assert.same({}, select(2, run("memory")))
  end)
end)

describe("m:emit", function()
  it("delivers after the current event", function()
    local result = scripts.run(
      [[gcm.event("echo", { size = "bytes" })
      m:on("app:tock", function(e) m:emit("echo", { size = e.size }) m:note("emitted") end)
      m:on("echo", function(e) m:note(e.size .. " at " .. e.time) end)]],
      TICKS
    )
    assert.same({ "emitted", "100 at 30" }, result.results[1].notes)
  end)

  it("refuses a field that the type lacks", function()
    local body = [[m:on("app:tock", function() m:emit("gc.pause", { duratoin = 1 }) end)]]
    assert.matches("nearest is `duration`", scripts.failure(body, TICKS))
  end)
end)

local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local PAUSES = { scripts.pause(0, 5, { reason = "young" }) }

local function total(body, trace)
  return scripts.run('m:sum("all", "count"):observe("*", 1) ' .. body, trace or PAUSES).results[1]
end

describe("an instrument that got nothing", function()
  -- How the instruments are made, and how a handler reaches one.
  for way, code in pairs({
    locals = { "local pauses, switches = %s, %s", "pauses", "switches" },
    globals = { "pauses, switches = %s, %s", "pauses", "switches" },
    ["a table"] = { "local sums = { pauses = %s, switches = %s }", "sums.pauses", "sums.switches" },
    ["a list"] = { "local sums = { %s, %s }", "sums[1]", "sums[#sums]" },
  }) do
    it("is missing if the trace lacks what might add to it, when kept in " .. way, function()
      local body = code[1]:format('m:sum("pauses", "count")', 'm:sum("switches", "count")')
        .. (' m:on("gc.pause", function() %s:add(1) end)'):format(code[2])
        .. (' m:on("sched:sched_switch", function() %s:add(1) end)'):format(code[3])
      local ran =
        shell.gcm("eval", body, "spec/fixtures/jvmlog/jdk25-g1-brief.log", "--budget", "switches < 1")
      assert.equal(3, ran.status)
      assert.matches("no sched:sched_switch events", ran.err, 1, true)
    end)
  end

  local TWO_HANDLERS = [[local old = m:sum("old", "ns", { %s }) m:on("gc.stall", function() end)
    m:on("gc.pause", { reason = "old" }, function(e) old:add(e.duration) end)]]

  it("is missing where gcm cannot be sure, and the reason says what to write", function()
    assert.matches("no gc.stall events.*the option `from`", total(TWO_HANDLERS:format("")).missing.old)
  end)

  it("is zero if the trace has what it is `from`, or what its metric needs", function()
    assert.equal(0, total(TWO_HANDLERS:format('from = "gc.pause"')).values.old.value)
    assert.equal(0, total('m:needs("gc.pause") ' .. TWO_HANDLERS:format("")).values.old.value)
  end)

  it("blames no field that its handler read only in passing", function()
    local why = total([[local x = m:sum("x", "ns")
      m:on("gc.pause", function(e) local _ = e.safepoint x:add(e.user_time) end)]]).missing.x
    assert.matches("^the script added only nil to it. Of the fields that it read: ", why)
    assert.matches("user_time", why)
  end)

  it("names the field that it observes, whatever else is read", function()
    local body = [[m:sum("x", "ns"):observe("gc.pause", "user_time")
      m:on("gc.pause", function(e) local _ = e.safepoint end)]]
    assert.equal("the trace's gc.pause events do not report user_time", total(body).missing.x)
  end)
end)

describe("`from`", function()
  for from, why in pairs({
    ['"gc.stall"'] = "no gc.stall events",
    ['{ "gc.pause", "gc.alloc" }'] = "no gc.alloc events",
    ['{ ["gc.pause"] = "safepoint" }'] = "do not report safepoint",
    ['function(m) return m:has("gc.stall"), "it takes ZGC" end'] = "it takes ZGC",
  }) do
    it("makes a value missing, whatever was added: " .. from, function()
      local body = 'local x = m:sum("x", "count", { from = %s }) m:finish(function() x:add(0) end)'
      assert.matches(why, total(body:format(from)).missing.x, 1, true)
    end)
  end

  it("is checked for spelling", function()
    assert.matches(
      "nearest is `gc.pause`",
      scripts.failure('m:sum("x", "ns", { from = "gc.puase" })', PAUSES)
    )
    local field = 'm:sum("x", "ns", { from = { ["gc.pause"] = "safepont" } })'
    assert.matches("nearest is `safepoint`", scripts.failure(field, PAUSES))
    assert.matches("`from` is an event type", scripts.failure('m:sum("x", "ns", { from = 3 })', PAUSES))
  end)
end)

describe("a metric without instruments", function()
  it("warns if the trace has none of its events", function()
    assert.matches("no gc.stall events", scripts.run('m:on("gc.stall", print)', PAUSES).warnings[1], 1, true)
  end)
end)

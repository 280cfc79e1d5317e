local corpus = require "spec.support.corpus"
local json = require "dkjson"
local jfr = require "spec.support.jfr"
local shell = require "spec.support.shell"

local PROFILE = "spec/fixtures/jfr/jdk25-g1-profile.jfr"

describe("the JFR source", function()
  for _, trace in ipairs(corpus.traces("jfr")) do
    local expected = trace.expected
    if trace.name:find("%.jfr$") then
      it("counts the events of " .. trace.name, function()
        local counts, input = shell.event_counts(trace.path)
        assert.same(expected.events.by_name, counts)
        local damaged = trace.name:find("truncated") or trace.name:find("unfinished")
        assert.same(
          { "jfr", expected.events.total, 0, damaged ~= nil },
          { input.kind, input.events, input.lost, input.truncated }
        )
      end)
    end

    if expected.demo_values then
      it("decodes a program's own events in " .. trace.name, function()
        local values, iterations = {}, {}
        for _, e in ipairs(shell.dump("demo.*", trace.path)) do
          table.insert(e.event == "demo.Values" and values or iterations, e)
        end
        assert.equal(expected.events.by_name["demo.Values"], #values)
        for i, wanted in ipairs(expected.demo_values) do
          for field in ("b s c i l f d z text type"):gmatch("%S+") do
            assert.equal(wanted[field], values[i][field], field)
          end
          assert.same(wanted.stackTrace, values[i].stack)
        end
        assert.equal(#expected.demo_iterations, #iterations)
        for i, wanted in ipairs(expected.demo_iterations) do
          local e = iterations[i]
          assert.same(
            { wanted.index, wanted.ops, wanted.warmup, wanted.start_unix_ns },
            { e.index, e.ops, e.warmup, e.startTime }
          )
          assert.near(wanted.ms * 1e6, e.duration, 2)
          assert.equal(e.startTime + e.duration, e.time)
        end
      end)
    end
  end

  it("gives nested values, and the sampled thread as the event's own", function()
    local space = shell.dump("jdk.GCHeapSummary", PROFILE)[1].heapSpace
    assert.equal(128 << 20, space.reservedSize)
    for _, e in ipairs(shell.dump("jdk.ExecutionSample", PROFILE)) do
      assert.same({ e.sampledThread.osThreadId, e.sampledThread.osName }, { e.tid, e.comm })
      assert.is_string(e.sampledThread.group.name)
      assert.is_true(#e.stack > 0)
    end
  end)

  it("reads a pipe like a file", function()
    local piped =
      shell.run("cat " .. PROFILE .. " | " .. shell.command("run", "pause", "-", "--format", "json"))
    assert.same(shell.json("run", "pause", PROFILE).results, json.decode(piped.out).results)
  end)

  it("merges chunks that cover the same time, with other ids and tick rates", function()
    local path = jfr.file(
      jfr.chunk { events = { { "my.A", at = 30 }, { "my.B", at = 10 } } },
      jfr.chunk {
        per_second = 2000000000,
        first_id = 500,
        events = { { "my.B", at = 40 }, { "my.A", at = 80 } },
      }
    )
    local order = {}
    for _, e in ipairs(shell.dump("my.*", path)) do
      table.insert(order, e.event .. "@" .. e.time - jfr.START)
    end
    assert.same({ "my.B@10", "my.B@20", "my.A@30", "my.A@40" }, order)
  end)

  it("reads large chunks alike with and without a second thread", function()
    local chunks = {}
    for second = 1, 6 do
      local large = { "my.Large", at = 1, text = ("x"):rep(1200000) }
      local events = { jfr.pause(1, 100, 7), large, jfr.pause(2, 50, 9) }
      chunks[second] = jfr.chunk { second = second, events = events }
    end
    local path = jfr.file(table.unpack(chunks))
    for _, jobs in ipairs({ 1, 2 }) do
      local result = shell.json("run", "pause", path, "--jobs", jobs)
      assert.same({ 18, 96 }, { result.inputs[1].events, result.results[1].values["pause.total"].value })
    end
  end)

  it("takes each chunk's own constants, when chunks repeat their metadata", function()
    local chunks, expected = {}, {}
    for second = 1, 6 do
      expected[second] = "cause " .. second
      local cause = { "my.Cause", "text java.lang.String", constants = { "\3\7" .. expected[second] } }
      local event = { "my.Event", at = 1, cause = jfr.raw("my.Cause", "\1") }
      chunks[second] = jfr.chunk { second = second, classes = { cause }, events = { event } }
    end
    local causes = {}
    for i, e in ipairs(shell.dump("my.Event", jfr.file(table.unpack(chunks)))) do
      causes[i] = e.cause.text
    end
    assert.same(expected, causes)
  end)

  it("gives on_fields nil for a field that only another version of the type has", function()
    local path = jfr.file(
      jfr.chunk { events = { { "my.Event", at = 1, size = 5 } } },
      jfr.chunk { second = 1, events = { { "my.Event", at = 1 } } }
    )
    local script = shell.file(
      "sizes.lua",
      [[return require("gcm").metric("sizes", "", function(m)
        local sum = m:sum("sum", "count")
        m:on_fields("my.Event", { "size" }, function(size) sum:add(size or 100) end)
      end)]]
    )
    assert.equal(105, shell.json("run", script, path).results[1].values.sum.value)
  end)

  it("finds integers of every length, in any place of an event", function()
    local NINE_BYTES = jfr.raw("long", "\xfe" .. ("\xff"):rep(8))
    local NAMES = "abcdefghijklmnopqrst"
    local events, expected = {}, {}
    for round = 1, 40 do
      events[round], expected[round] = { "my.Numbers", at = round }, {}
      for place, name in NAMES:gmatch("()(.)") do
        local length = (place * round + round // 9) % 9
        local number = length == 8 and -2 or (1 << 7 * length) + round
        events[round][name] = number < 0 and NINE_BYTES or number
        expected[round][name] = number
      end
    end
    local dumped = shell.dump("my.Numbers", jfr.file(jfr.chunk { events = events }))
    for round, numbers in ipairs(expected) do
      for name, number in pairs(numbers) do
        assert.equal(number, dumped[round][name])
      end
    end
  end)

  it("reads a chunk once that several dumps repeat", function()
    local first = jfr.chunk { events = { jfr.pause(1, 100, 7) } }
    local second = jfr.chunk { second = 1, events = { jfr.pause(2, 100, 9) } }
    local result = shell.json("run", "pause", jfr.file(first, first, second))
    assert.equal(16, result.results[1].values["pause.total"].value)
    assert.matches("more than once", table.concat(result.warnings))
  end)

  it("gives the events of JDK 9 and 10 today's names", function()
    local pause = jfr.pause(1, 100, 7)
    pause[1] = "com.oracle.jdk.GCPhasePause"
    local path = jfr.file(jfr.chunk { events = { pause } })
    assert.equal(1, #shell.dump("jdk.GCPhasePause", path))
    assert.equal(7, shell.dump("gc.pause", path)[1].duration)
  end)

  it("turns every encoding of a string into UTF-8", function()
    local function text(bytes)
      return { "my.Text", at = 1, text = jfr.raw("java.lang.String", bytes) }
    end
    local path = jfr.file(jfr.chunk {
      events = {
        text("\5\2\233!"), -- Latin-1
        text("\3\6\237\160\189\237\184\128"), -- a surrogate pair in modified UTF-8
        text("\3\3a\255b"),
        text("\4\1" .. jfr.varint(0xd83d)),
      },
    })
    local texts = {}
    for i, e in ipairs(shell.dump("my.Text", path)) do
      texts[i] = e.text
    end
    assert.same({ "é!", "😀", "a\u{fffd}b", "\u{fffd}" }, texts)
  end)

  it("counts the gaps that the JVM reports", function()
    local path =
      jfr.file(jfr.chunk { events = { { "jdk.DataLoss", at = 1, amount = 4096 }, jfr.pause(1, 5, 7) } })
    local result = shell.json("run", "pause", path)
    assert.equal(1, result.inputs[1].lost)
    assert.matches("dropped 4096 bytes", table.concat(result.warnings))
    assert.equal(3, shell.gcm("run", "pause", "--strict", path).status)
  end)

  it("keeps the whole events of a chunk that is cut after its metadata", function()
    local bytes = jfr.chunk { events = { jfr.pause(1, 100, 7), jfr.pause(2, 200, 9), jfr.pause(3, 300, 11) } }
    local result = shell.json("run", "pause", jfr.file(bytes:sub(1, -2)))
    assert.is_true(result.inputs[1].truncated)
    assert.equal(16, result.results[1].values["pause.total"].value)
  end)

  for message, version in pairs({
    ["JFR format 2.2 is newer"] = "\0\2\0\2",
    ["JFR format 3.0 is newer"] = "\0\3\0\0",
    ["JFR format 0.9, of Oracle JDK"] = "\0\0\0\9",
  }) do
    it("refuses by name: " .. message, function()
      local ran = shell.gcm("events", jfr.file("FLR\0" .. version .. shell.read(PROFILE):sub(9)))
      assert.equal(3, ran.status)
      assert.matches(message, ran.err, 1, true)
    end)
  end

  it("says where a record is damaged", function()
    local bytes = jfr.chunk { events = { jfr.raw_record("\0") } }
    local ran = shell.gcm("events", jfr.file(bytes))
    assert.equal(3, ran.status)
    assert.matches(("offset %d: a record's size is impossible"):format(#bytes - 1), ran.err)
  end)

  it("ends cleanly on a file cut or overwritten anywhere", function()
    local bytes = shell.read(PROFILE)
    for at = 5, #bytes, #bytes // 11 do
      local cut = bytes:sub(1, at)
      for _, broken in ipairs({ cut, cut .. ("\255"):rep(9) .. bytes:sub(at + 10) }) do
        local ran = shell.gcm("run", "pause", "gc", "phases", "alloc", jfr.file(broken))
        assert(ran.status == 0 or ran.status == 3 and ran.err:find("%.jfr"), at .. ": " .. ran.err)
      end
    end
  end)
end)

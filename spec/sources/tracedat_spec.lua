local corpus = require "spec.support.corpus"
local json = require "dkjson"
local kernel = require "spec.support.kernel"
local perfdata = require "spec.support.perfdata"
local shell = require "spec.support.shell"

local FIXTURES = "spec/fixtures/tracedat/"

-- A version 6 file of one CPU and one page that begins at tick 1000. `fill(word, event)` gives its
-- records; `options` maps ids to data.
local function version6(order, long_size, fill, clock, options)
  local w = perfdata.writer(order, { fields = "\tfield:int value;\toffset:8;\tsize:4;\tsigned:1;" })
  local function word(type, delta)
    return w:pack("I4", order == ">" and type << 27 | delta or delta << 5 | type)
  end
  local records = table.concat(fill(word, function(value)
    return w:pack("I2I2i4i4", 7, 0, 42, value)
  end, w))
  local head = w:tracing_data("6", long_size) .. w:pack("s8I4zI2s4", "42 my task\n", 1, "options  ", 4, "")
  for id, data in pairs(options or {}) do
    head = head .. w:pack("I2s4", id, data)
  end
  head = head .. w:pack("I2zi8i8s8", 0, "flyrecord", 1024, 256, ("local [%s] boot\n"):format(clock or "mono"))
  local page = w:pack("i8I" .. long_size, 1000, #records) .. records
  return shell.file("trace.dat", w:pack("c1024c256", head, page))
end

local function one_event(word, event)
  return { word(3, 0), event(1) }
end

describe("trace.dat", function()
  for _, trace in ipairs(corpus.traces("tracedat")) do
    it("reads " .. trace.name .. " as trace-cmd does", function()
      local counts, input = shell.event_counts(trace.path)
      assert.same(trace.expected.events.by_name, counts)
      assert.equal(trace.expected.lost and trace.expected.lost.overwritten or 0, input.lost)
      assert.is_false(input.truncated)
      kernel.check_survey(trace)
    end)
  end

  it("gives trace_marker lines as ftrace:print", function()
    local markers = {}
    for index, e in ipairs(shell.dump("ftrace:print", FIXTURES .. "v7-marker.dat")) do
      markers[index] = { time_ns = e.time, text = e.buf }
    end
    assert.same(json.decode(shell.read(FIXTURES .. "v7-marker.dat.expected.json")).markers, markers)
  end)

  it("tells of each CPU's gap, with its size where the kernel kept it", function()
    local gaps = shell.dump("PERF_RECORD_LOST", FIXTURES .. "v7-overrun.dat")
    assert.same({ { cpu = 1 }, { cpu = 0, lost = 453 } }, {
      { cpu = gaps[1].cpu, lost = gaps[1].lost },
      { cpu = gaps[2].cpu, lost = gaps[2].lost },
    })
  end)

  it("reads zlib as it does zstd", function()
    assert.same(shell.dump("*:*", FIXTURES .. "v7-zstd.dat"), shell.dump("*:*", FIXTURES .. "v7-zlib.dat"))
  end)

  it("follows a chain of options that leads backwards, but not in a circle", function()
    local v7 = shell.read(FIXTURES .. "v7-zstd.dat")
    local START, FIRST, FIRST_LINK, SECOND, SECOND_LINK = 29, 6894, 7475, 16380, 16470
    local circle = kernel.patch(v7, SECOND_LINK, ("<i8"):pack(FIRST))
    kernel.refuses(circle, "cannot read the options")
    local turned = kernel.patch(circle, START, ("<i8"):pack(SECOND))
    local backwards = kernel.patch(turned, FIRST_LINK, ("\0"):rep(8))
    local _, input = shell.event_counts(shell.file("trace.dat", backwards))
    assert.same({ 1076, false }, { input.events, input.truncated })
  end)

  it("reads from a pipe", function()
    local reader = shell.command("events", "-", "--format", "json")
    local ran = shell.run(("cat %sv7-zstd.dat | %s"):format(FIXTURES, reader))
    assert.equal(1076, json.decode(ran.out).inputs[1].events)
  end)

  for _, case in ipairs { { "<", 8 }, { ">", 4 } } do
    it(("decodes every kind of record in byte order %s with longs of %d"):format(case[1], case[2]), function()
      local seen = {}
      for index, e in
        ipairs(shell.dump(
          "test:event",
          version6(case[1], case[2], function(word, event, w)
            return {
              word(3, 5) .. event(1),
              word(30, 1) .. w:pack("I4", 2), -- extends the time
              word(0, 0) .. w:pack("I4", 16) .. event(2), -- has its length in a word of its own
              word(29, 1) .. w:pack("I4I4", 8, 0), -- was discarded
              word(31, 9) .. w:pack("I4", 4), -- sets the time
              word(3, 1) .. event(3),
              word(29, 0) .. "rest of page",
            }
          end)
        ))
      do
        seen[index] = { e.value, e.time, e.tid, e.comm }
      end
      assert.same({
        { 1, 1005, 42, "my task" },
        { 2, 1006 + (2 << 27), 42, "my task" },
        { 3, 10 + (4 << 27), 42, "my task" },
      }, seen)
    end)
  end

  it("converts ticks and adds the offset", function()
    local options = { [14] = string.pack("<I4I4i8", 3, 1, 0), [7] = "-100\0" }
    assert.equal(1400, shell.dump("test:event", version6("<", 8, one_event, "x86-tsc", options))[1].time)
  end)

  it("gives no times from a clock that does not count nanoseconds", function()
    local path = version6("<", 8, one_event, "counter")
    assert.is_nil(shell.dump("test:event", path)[1].time)
    assert.matches("does not count nanoseconds", shell.json("events", path).warnings[1])
  end)

  describe("bad input", function()
    local v6, v7 = shell.read(FIXTURES .. "v6.dat"), shell.read(FIXTURES .. "v7-zstd.dat")

    it("gives the figures for what a cut file holds", function()
      local _, input = shell.event_counts(shell.file("cut.dat", v6:sub(1, -6000)))
      assert.is_true(input.truncated)
      assert.is_true(input.events > 200 and input.events < 414)
    end)

    -- Each is the file as it stood before trace-cmd went back to fill in an offset.
    it("tells when trace-cmd was stopped before it had indexed all pages", function()
      local instances, LINK_TO_LAST_INDEX = shell.read(FIXTURES .. "v7-instance.dat"), 41051
      local second_cpu = v6:find("flyrecord") + 9 + 16
      for _, bytes in ipairs {
        kernel.patch(v6, second_cpu, ("\0"):rep(16)):sub(1, -6000),
        kernel.patch(instances, LINK_TO_LAST_INDEX, ("\0"):rep(8)):sub(1, 50000),
      } do
        local listing = shell.json("events", shell.file("stopped.dat", bytes))
        assert.is_true(listing.inputs[1].truncated)
        assert.matches("trace%-cmd restore", table.concat(listing.warnings))
      end
    end)

    it("names the cause and the offset", function()
      kernel.refuses(v6:sub(1, 12), "cannot read the header")
      kernel.refuses(v6:sub(1, 3000), "cannot read the event formats")
      kernel.refuses(kernel.patch(v6, 10, "8"), "version 8")
      kernel.refuses(kernel.patch(v6, #v6 - 4096 + 8, "\xff\xff"), "runs past its end")
      kernel.refuses((v6:gsub("flyrecord", "latency  ")), "latency tracer")
      kernel.refuses(v7:sub(1, 12000), "ends before the index .* copy it again or, .*trace%-cmd restore")
      kernel.refuses((v7:gsub("zstd", "lzma", 1)), "compressed with lzma")
    end)

    it("survives cuts and changed bytes", function()
      for _, name in ipairs { "v6.dat", "v7-zstd.dat" } do
        kernel.survives_damage(FIXTURES .. name, 10)
      end
    end)
  end)
end)

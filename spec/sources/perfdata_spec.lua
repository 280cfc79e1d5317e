local corpus = require "spec.support.corpus"
local json = require "dkjson"
local kernel = require "spec.support.kernel"
local perfdata = require "spec.support.perfdata"
local shell = require "spec.support.shell"

local SCHED = "spec/fixtures/perf/sched-6.1.data"

local function expected_counts(expected)
  local counts = {}
  for id, name in pairs(expected.config_to_name or {}) do
    counts["tracepoint:" .. id] = expected.events.by_name[name]
  end
  return next(counts) and counts or expected.events.by_name
end

local function sum(values)
  local total = 0
  for _, value in pairs(values or {}) do
    total = total + value
  end
  return total
end

local function column(events, name)
  local values = {}
  for index, event in ipairs(events) do
    values[index] = event[name]
  end
  return values
end

local function dump(glob, bytes)
  return shell.dump(glob, shell.file("perf.data", bytes))
end

local function check_counters(trace)
  local totals = {}
  for _, sample in ipairs(shell.dump("counter.sample", trace.path)) do
    local total = totals[sample.counter] or { samples = 0, period = 0, ips = {} }
    totals[sample.counter] = total
    total.samples, total.period = total.samples + 1, total.period + sample.period
    total.ips[sample.ip] = (total.ips[sample.ip] or 0) + 1
  end
  for name, counter in pairs(trace.expected.counters) do
    assert.same({ counter.samples, counter.period_sum }, { totals[name].samples, totals[name].period })
    assert.equal(counter.top_ips[1].samples, totals[name].ips[counter.top_ips[1].ip])
  end
end

describe("perf.data", function()
  for _, trace in ipairs(corpus.traces("perf")) do
    it("reads " .. trace.name .. " as perf does", function()
      local expected, lost = trace.expected, trace.expected.lost or {}
      local counts, input = shell.event_counts(trace.path)
      assert.same(expected_counts(expected), counts)
      assert.equal(expected.events.total, input.events)
      assert.equal(expected.truncated or false, input.truncated)
      assert.equal(lost.lost_records_sum or sum(lost.lost_samples_by_name), input.lost)
      kernel.check_survey(trace)
      if expected.counters then
        check_counters(trace)
      end
    end)
  end

  it("reads both forms from a pipe", function()
    for path, events in pairs { [SCHED] = 717, ["spec/fixtures/perf/pipe-zstd.data"] = 1938 } do
      local ran = shell.run(("cat %s | %s"):format(path, shell.command("events", "-", "--format", "json")))
      assert.equal(events, json.decode(ran.out).inputs[1].events)
    end
  end)

  it("follows the pipe form as it grows, also from the middle of a record", function()
    local w = perfdata.writer()
    local bytes = w:pipe { w:sample { time = 1 }, w:round(), w:round(), w:sample { time = 2 }, w:round() }
    local path = shell.file("growing.data", bytes:sub(1, -20))
    local watch =
      shell.command("watch", "counters", path, "--every", "20ms", "--count", "1500", "--format", "json")
    local pipe <close> = assert(io.popen("unset LD_PRELOAD; exec " .. watch .. " 2>/dev/null"))
    local function await(samples)
      local result
      repeat
        result = json.decode((assert(pipe:read("l"), "watch has ended")))
      until result.results[1].values["counters.cpu-clock"].value == samples
      assert.is_false(result.inputs[1].truncated)
    end
    await(1)
    local file <close> = assert(io.open(path, "ab"))
    assert(file:write(bytes:sub(-19))):flush()
    await(2)
  end)

  it("says that a killed recorder's formats are lost", function()
    local listing = shell.json("events", "spec/fixtures/perf/killed-tracepoints.data.gz")
    assert.matches("formats of its tracepoints are lost", table.concat(listing.warnings))
  end)

  for _, case in ipairs { { "<", "file", 8 }, { ">", "file", 8 }, { ">", "file", 4 }, { ">", "pipe" } } do
    it("decodes the byte order, form and width of a long " .. table.concat(case, " "), function()
      local w = perfdata.writer(case[1], { fields = "\tfield:short delta;\toffset:2;\tsize:2;\tsigned:1;" })
      local events = dump(
        "test:*",
        w[case[2]](w, {
          w:comm(5, 10, "worker"),
          w:sample { event = 2, time = 7, pid = 9, tid = 10, cpu = 3, raw = w:pack("I2i2", 7, -300) },
        }, case[3])
      )
      local e = events[1]
      assert.same(
        { "test:event", 7, 9, 10, 3, "worker", -300 },
        { e.event, e.time, e.pid, e.tid, e.cpu, e.comm, e.delta }
      )
    end)
  end

  it("takes a sample with the id 0 for the first event's", function()
    local w = perfdata.writer("<", { fields = "" })
    assert.equal(1, #dump("cpu-clock", w:pipe { w:sample { event = 0, time = 1 } }))
  end)

  describe("warns", function()
    local w = perfdata.writer()
    local function warnings(records)
      return table.concat(shell.json("events", shell.file("perf.data", w:pipe(records))).warnings)
    end

    it("of a throttled event", function()
      local throttle = w:beside(5, w:pack("i8i8i8", 2, 1, 1), 10, 2)
      assert.matches("throttled cpu%-clock", warnings { w:sample { time = 1 }, throttle })
    end)

    it("of a processor trace, and steps over its bytes", function()
      local trace = w:record(71, w:pack("i8c32", 24, "")) .. ("\xff"):rep(24)
      local records = { w:record(70, w:pack("I4I4", 1, 0)), trace, w:sample { time = 1 } }
      assert.matches("perf inject %-%-itrace", warnings(records))
      assert.equal(1, #dump("cpu-clock", w:pipe(records)))
    end)
  end)

  describe("order", function()
    local w = perfdata.writer()

    local function assert_steps(count, script, path)
      for _, line in ipairs {
        shell.command("run", script, path),
        shell.command("run", script, path, "--jobs", "1"),
        ("cat %s | %s"):format(shell.quote(path), shell.command("run", script, "-")),
      } do
        local ran = shell.run(line .. " --format json")
        assert.equal(0, ran.status, ran.err)
        assert.equal(count, json.decode(ran.out).results[1].values.steps.value)
      end
    end

    it("holds a round back until the next has ended, and keeps ties in file order", function()
      local events = dump(
        "cpu-clock",
        w:pipe {
          w:sample { time = 30, period = 3 },
          w:sample { time = 10, period = 1 },
          w:round(),
          w:sample { time = 50, period = 5 },
          w:sample { time = 20, period = 2 },
          w:sample { time = 30, period = 4 },
          w:round(),
        }
      )
      assert.same({ 1, 2, 3, 4, 5 }, column(events, "period"))
    end)

    it("tells of a gap before the first event after it", function()
      local trace = w:pipe { w:sample { time = 10 }, w:lost(21, 6), w:sample { time = 20 } }
      local names = table.concat(column(dump("*", trace), "event"), " "):gsub("%l+%.%l+ ?", "")
      assert.matches("^cpu%-clock PERF_RECORD_LOST cpu%-clock ?$", names)
    end)

    it("names a thread as of the event's time", function()
      local events = dump(
        "cpu-clock",
        w:pipe {
          w:comm(0, 10, "old"),
          w:comm(15, 10, "new"),
          w:sample { time = 10 },
          w:fork(17, 11, 10),
          w:sample { time = 20, pid = 11 },
        }
      )
      assert.same({ "old", "new" }, column(events, "comm"))
    end)

    it("merges rounds that are larger than its memory, from a file and from a pipe", function()
      local records, count, ballast = {}, 0, ("x"):rep(4004)
      for round = 0, 1 do
        for cpu = 1, 2 do
          for step = 0, 2999 do
            count = count + 1
            records[#records + 1] = w:sample { time = round * 6000 + step * 2 + cpu, raw = ballast }
          end
        end
        records[#records + 1] = w:round()
      end
      local path = shell.file("large.data", w:pipe(records))
      local script = shell.file(
        "steps.lua",
        [[
        return require("gcm").metric("steps", "", function(m)
          local steps, last = m:sum("steps", "count"), 0
          m:on("cpu-clock", function(e)
            steps:add(e.time == last + 1 and 1 or 0)
            last = e.time
          end)
        end)]]
      )
      assert_steps(count, script, path)
    end)

    it("keeps the ids and payloads of tracepoints of every size, among events that nobody wants", function()
      local CPUS, STEPS = 5, 30000
      local fields = "\tfield:int serial;\toffset:4;\tsize:4;\tsigned:1;\n"
        .. "\tfield:__data_loc char[] text;\toffset:8;\tsize:4;\tsigned:1;"
      local bare = perfdata.writer("<", { fields = fields, stackless = true })
      local records = {}
      for cpu = 1, CPUS do
        for step = 0, STEPS - 1 do
          local time = step * CPUS + cpu
          local text = ("x"):rep(time % 50 == 0 and 12000 or time % 97) .. time .. "\0"
          local raw = bare:pack("I4i4I2I2", 7, time, 12, #text) .. text
          local ids = { event = 2, time = time, pid = cpu, tid = time % 1000 + 1, cpu = cpu, raw = raw }
          records[#records + 1] = bare:sample(ids) .. bare:sample { time = time }:rep(step % 3)
        end
      end
      local script = shell.file(
        "steps.lua",
        [[
        return require("gcm").metric("steps", "", function(m)
          local steps, last = m:sum("steps", "count"), 0
          m:on("test:event", function(e)
            local time, cpu = last + 1, last % 5 + 1
            local has_ids = e.time == time and e.pid == cpu and e.cpu == cpu and e.tid == time % 1000 + 1
            local has_payload = e.serial == time and e.text:match("^x*(%d+)$") == tostring(time)
            steps:add(has_ids and has_payload and 1 or 0)
            last = time
          end)
        end)]]
      )
      assert_steps(CPUS * STEPS, script, shell.file("large.data", bare:pipe(records)))
    end)

    it("is the same on a second thread, which scans far ahead, when a record breaks its round", function()
      local records = {}
      for time = 1, 100000 do
        local straggler = time % 10000 == 0 and w:sample { time = time - 5000, pid = 99 } or ""
        records[time] = w:sample { time = time } .. straggler .. (time % 100 == 0 and w:round() or "")
      end
      local path = shell.file("data", w:file(records))
      local script = shell.file(
        "slow.lua",
        [[return require("gcm").metric("slow", "", function(m)
          local seen = m:table("seen", { columns = { "at:time" } })
          m:on("cpu-clock", function(e)
            if e.pid == 99 then seen:add { at = e.time } end
          end)
        end)]]
      )
      for _, jobs in ipairs { "1", "2" } do
        local result = shell.json("run", script, path, "--jobs", jobs)
        assert.matches("10 events out of order", result.warnings[1])
        -- Two rounds were still held back when each came, and times count from 1.
        for index, row in ipairs(result.results[1].tables.seen) do
          assert.equal(index * 10000 - 200 - 1, row.at)
        end
      end
    end)
  end)

  describe("stacks", function()
    local w = perfdata.writer()
    local function stacks(records)
      return column(dump("cpu-clock", w:pipe(records)), "stack")
    end

    it("places each frame in the module that was mapped at the time", function()
      local chain = { perfdata.USER_CONTEXT, 0x1010, 0x2010, 0x3010 }
      assert.same(
        {
          { "app+0x510", "app+0x1510", "app+0x2510" },
          { "app+0x510", "plugin+0x10", "app+0x2510" },
          { "app+0x510", "app+0x1510", "app+0x2510" },
          { "0x1010", "0x2010", "0x3010" },
        },
        stacks {
          w:mmap(1, 10, 0x1000, 0x3000, 0x500, "/nowhere/app"),
          w:sample { time = 2, chain = chain },
          w:fork(3, 11, 10),
          w:mmap(4, 10, 0x2000, 0x1000, 0, "/nowhere/plugin"),
          w:sample { time = 5, chain = chain },
          w:sample { time = 6, pid = 11, chain = chain },
          w:comm(7, 11, "other", true),
          w:sample { time = 8, pid = 11, chain = chain },
        }
      )
    end)

    it("gives a sample without a callchain its address as the one frame", function()
      assert.same(
        { { "app+0x20" } },
        stacks {
          w:mmap(1, 10, 0x1000, 0x1000, 0, "/nowhere/app"),
          w:sample { time = 2, ip = 0x1020 },
        }
      )
    end)

    it("does not take a guest's address for one of the process that runs it", function()
      local GUEST_USER = 5
      assert.same(
        { { "0x1020" } },
        stacks {
          w:mmap(1, 10, 0x1000, 0x1000, 0, "/nowhere/qemu"),
          w:sample { time = 2, ip = 0x1020, mode = GUEST_USER },
        }
      )
    end)
  end)

  describe("bad input", function()
    local w = perfdata.writer()
    local whole = w:pipe { w:sample { time = 1 }, w:sample { time = 2 } }

    it("gives the figures for what a cut file holds", function()
      local counts, input = shell.event_counts(shell.file("cut.data", whole:sub(1, -5)))
      assert.same({ ["cpu-clock"] = 1 }, counts)
      assert.is_true(input.truncated)
    end)

    it("takes the zeros that a crash leaves for the end", function()
      local counts, input = shell.event_counts(shell.file("cut.data", whole .. ("\0"):rep(100)))
      assert.same({ ["cpu-clock"] = 2 }, counts)
      assert.is_true(input.truncated)
    end)

    it("names the cause and the offset", function()
      kernel.refuses(shell.read(SCHED):sub(1, 60), "ends inside its header")
      kernel.refuses("PERFFILE" .. ("\0"):rep(100), "version 1")
      kernel.refuses(kernel.patch(whole, 8, "\x20"), "header's size is 32")
      kernel.refuses(whole .. w:pack("I4I2I2", 9, 0, 4), #whole .. ": a record has type 9 and size 4")
      kernel.refuses(whole .. w:record(9, "12345678"), #whole .. ": a record of type 9 is too short")
      kernel.refuses(whole .. w:record(81, "not zstd"), "cannot unpack")
      kernel.refuses(whole .. w:record(83, w:pack("i8i8", 99, 0)), "type 83")
      kernel.refuses(whole .. whole:sub(17), "give them as separate files")
      kernel.refuses(shell.read("spec/fixtures/perf/threads.data/data"), "give the whole directory")
    end)

    it("refuses a tracepoint whose payload is longer than its record, wherever it lies", function()
      local SIZE_AT = 56
      local bare = perfdata.writer("<", { fields = "", stackless = true })
      local sound = bare:sample { event = 2, time = 5 }
      for _, damaged in ipairs {
        kernel.patch(sound, SIZE_AT, bare:pack("I4", 5)),
        kernel.patch(sound, SIZE_AT, bare:pack("I4", 1 << 16)),
        bare:record(9, sound:sub(9, SIZE_AT)),
      } do
        for _, around in ipairs { "", sound:rep(20) } do
          local path = shell.file("perf.data", bare:pipe { around, damaged, around })
          local ran = shell.run(shell.command("dump", "--event", "test:*", path))
          assert.matches("of type 9 and time 5, is shorter than its contents", ran.err)
        end
      end
    end)

    it("refuses the totals of `perf stat record`, in both forms", function()
      local FLAGS, STAT = 72, 19
      kernel.refuses(w:pipe { w:record(75, w:pack("i8", 0)) }, "perf stat report")
      local file = kernel.patch(w:file { w:round() }, FLAGS, w:pack("I8", 1 << STAT))
      kernel.refuses(file, "perf stat report")
    end)

    it("survives cuts and changed bytes", function()
      for _, name in ipairs { "stacks.data", "pipe-zstd.data" } do
        kernel.survives_damage("spec/fixtures/perf/" .. name, 10)
      end
    end)
  end)
end)

-- The rows of docs/reference/limits.md that leave something out and go on.
local inputs = require "spec.suites.fuzz.limits.inputs"
local jfr = require "spec.support.jfr"
local json = require "dkjson"
local nettrace = require "spec.support.nettrace"
local perfdata = require "spec.support.perfdata"
local shell = require "spec.support.shell"

local w = perfdata.writer()

local function output_of(case, ...)
  table.move({ ... }, 1, select("#", ...), #case.words + 1, case.words)
  local ran = inputs.run(case)
  assert(ran.status == 0, ran.err)
  return ran.out
end

local function result_of(case)
  return assert(json.decode(output_of(case, "--format", "json")))
end

-- The first event of that name, as `gcm dump` gives it.
local function dumped(name, content)
  return json.decode(output_of { words = { "dump", "--event", name, shell.file("trace", content) } })
end

local function lines(count, format)
  local list = {}
  for i = 1, count do
    list[i] = format:format(i)
  end
  return table.concat(list)
end

local function counter()
  return inputs.script [[m:sum("n", "count"):observe("*", 1)]]
end

local function frame_names()
  return inputs.script [[m:on("cpu-clock*", function(e) m:note(table.concat(e.stack:frames(), " ")) end)
    m:sum("n", "count"):observe("*", 1)]]
end

describe("past a limit, under a cap on memory and time #unsanitized,", function()
  it("a line is left out, and the rest is read", function()
    local words = { "run", "pause", "-" }
    local feed = ("(head -c 200M /dev/zero | tr '\\0' x; echo; cat %s)"):format(inputs.LOG)
    assert.equal(
      output_of { words = words, feed = "cat " .. inputs.LOG },
      output_of { words = words, feed = feed, mib = 150 }
    )
  end)

  it("warnings and notes are left out", function()
    local script = shell.file(
      "source.lua",
      [[local gcm = require "gcm"
      gcm.source("loud", { detect = function(line) return line == "loud 1" end }, function(s)
        local emit = s:event("loud", {})
        s:on("", function(line) s:warn(line) emit { time = 1 } end)
      end)
      return gcm.metric("notes", "Notes", function(m)
        local n, count = m:sum("n", "count"), 0
        m:on("loud", function() count = count + 1 n:add(1) m:note("note " .. count) end)
      end)]]
    )
    local result = result_of(inputs.file(lines(100000, "loud %d\n"), script))
    local notes = result.results[1].notes
    assert.matches("loud 100$", result.warnings[100])
    assert.same({ "further warnings are left out" }, { table.unpack(result.warnings, 101) })
    assert.same({ "note 1000", "further notes are left out" }, { table.unpack(notes, 1000) })
  end)

  it("a process's later mappings are left out", function()
    local records = {}
    for i = 1, 262145 do
      records[i] = w:mmap(1, 10, i << 12, 4096, 0, "/none")
    end
    table.insert(
      records,
      w:sample { time = 2, chain = { perfdata.USER_CONTEXT, 262144 << 12, 262145 << 12 } }
    )
    local result = result_of(inputs.file(w:pipe(records), frame_names()))
    assert.matches("more mappings than the limit of 262144", result.warnings[1])
    assert.same({ "none+0x0 0x40001000" }, result.results[1].notes)
  end)

  it("a line of a symbol listing is cut", function()
    local records = { w:mmap(1, 10, 4096, 4096, 0, "//anon"), w:sample { time = 2, chain = { 4096, 4104 } } }
    local case = inputs.file(w:pipe(records), frame_names())
    shell.write(
      case.words[3]:gsub("trace$", "perf-10.map"),
      "1000 8 " .. ("x"):rep(1 << 20) .. "\n1008 8 next\n"
    )
    assert.same({ ("x"):rep(4095 - #"1000 8 ") .. " next" }, result_of(case).results[1].notes)
  end)

  local function with_fields(count)
    local writer =
      perfdata.writer("<", { fields = lines(count, "\tfield:int f%d;\toffset:0;\tsize:4;\tsigned:1;\n") })
    return writer:pipe { writer:sample { event = 2, time = 1, raw = "\7\0\0\0" } }
  end

  it("a tracepoint's later fields are left out", function()
    local event = dumped("test:event", with_fields(1025))
    assert.same({ 7 }, { event.f1024, event.f1025 })
    assert.matches("past the limit of 1024", result_of(inputs.file(with_fields(1025), counter())).warnings[1])
  end)

  it("a JSON event's later arguments and deeper values are left out", function()
    local deep = ("["):rep(40) .. ("]"):rep(40)
    local trace = ('[{"ph":"X","pid":1,"ts":1,"dur":1,"name":"e","args":{"deep":%s%s}}]'):format(
      deep,
      lines(64, ',"a%d":1')
    )
    local event, depth = dumped("e", trace), 1
    assert.same({ 1 }, { event.a63, event.a64 })
    while event.deep do
      event.deep, depth = event.deep[1], depth + 1
    end
    assert.equal(32, depth)
  end)

  it("a JFR stack and a name are cut", function()
    local script = inputs.script [[local depth, length = m:sum("depth", "count"), m:sum("length", "count")
      m:on("jdk.ExecutionSample", function(e)
        local frames = e.stack:frames()
        depth:add(#frames)
        length:add(#frames[1] - #"a.B.")
      end)]]
    assert.equal(
      65536,
      result_of(inputs.file(jfr.sampled("run", 70000), script)).results[1].values.depth.value
    )
    assert.equal(
      2048,
      result_of(inputs.file(jfr.sampled(("x"):rep(3000), 1), script)).results[1].values.length.value
    )
  end)

  it("no more worker threads are started", function()
    local script = inputs.script [[local threads = m:max("threads", "count")
      m:on("gc.pause", function()
        local status <close> = io.open("/proc/self/status")
        threads:add(tonumber(status:read("a"):match("Threads:%s*(%d+)")))
      end)]]
    local directory = shell.directory()
    for i = 1, 300 do
      shell.write(
        ("%s/%d"):format(directory, i),
        "[0.1s][info][gc] GC(0) Pause Full (System.gc()) 2M->1M(9M) 1.0ms\n"
      )
    end
    local case =
      { words = { "run", script, "--unrestricted", "--each", directory, "--jobs", "300" }, mib = 30000 }
    local threads = result_of(case).results[1].values.threads.value
    assert(threads > 2 and threads <= 1 + 256, threads)
  end)

  it("nettrace events that wait to be ordered are delivered", function()
    local writer = nettrace.new()
    writer:event(writer:type("My", 1, "Large"), 5, ("x"):rep(60000))
    local unit = table.remove(writer.parts)
    local case = inputs.stream(table.concat(writer.parts), unit, 10000, counter())
    assert.equal(10000, result_of(inputs.with(500, case)).results[1].values.n.value)
  end)
end)

local jfr = require "spec.support.jfr"
local nettrace = require "spec.support.nettrace"
local perfdata = require "spec.support.perfdata"
local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local CAPS = "ulimit -v 1200000; ulimit -t 10; "
local LOG = "spec/fixtures/jvmlog/jdk17-g1.log"

local function packed(command)
  return shell.run(command .. " | zstd -qc").out
end

-- A zstd file of `start` and then this many MiB of the letter x.
local function bomb(start, size)
  local filling = packed("head -c 16M /dev/zero | tr '\\0' x")
  return shell.file("bomb", packed("cat " .. shell.file("start", start)) .. filling:rep(size // 16))
end

local function patched(path, offset, bytes)
  local content = shell.read(path)
  return shell.file("patched", content:sub(1, offset) .. bytes .. content:sub(offset + #bytes + 1))
end

local function script(body)
  return shell.file("test.lua", scripts.metric(body).source)
end

local function wide_event()
  local event = { "my.Wide", at = 1 }
  for i = 1, 1025 do
    event["f" .. i] = i
  end
  return jfr.file(jfr.chunk { events = { event } })
end

local function deep_event()
  local writer, fields = nettrace.new(), { { "x", nettrace.U32 } }
  for _ = 1, 17 do
    fields = { { "inner", "\1" .. nettrace.fields(fields) } }
  end
  writer:type("My", 1, "Deep", fields)
  return writer:save()
end

-- Each gives the words after `gcm run`; a lone file is read by `pause`.
local BEYOND = {
  ["limit of 2000 times"] = function()
    return bomb(shell.read(LOG), 320)
  end,
  ["limit of 64 MiB"] = function()
    return bomb('{"traceEvents":[{"ph":"X","ts":1,"name":"a"},{"name":"', 160)
  end,
  ["limit of 256 MiB"] = function()
    local w = perfdata.writer()
    return shell.file("data", w:pipe { w:record(66, w:pack("I4I4", 1 << 30, 0)) })
  end,
  ["more events than the limit of 16384"] = function()
    local w = perfdata.writer()
    return shell.file("data", w:pipe { w:record(64, w:attr(1, 0)):rep(16384) })
  end,
  ["limits of %d+ and 1048576"] = function()
    return patched("spec/fixtures/tracedat/v6.dat", 14, ("<I4"):pack(1 << 30))
  end,
  ["limit of 1 GiB"] = function()
    local path = patched("spec/fixtures/jfr/jdk25-g1-profile.jfr", 8, (">i8"):pack(1 << 31))
    shell.run("truncate -s 2G " .. path)
    return path
  end,
  ["1024 fields"] = wide_event,
  ["16 levels"] = deep_event,
  ["limit of 900 files"] = function()
    local directory = shell.directory()
    shell.run(("cd %s && touch $(seq 901)"):format(directory))
    return directory
  end,
  ["limit of 262144 scopes"] = function()
    return "pause", LOG, "--by", "1ns"
  end,
  ["limit of 8 keys"] = function()
    return script [[m:sum("x", "count", { by = { "a", "b", "c", "d", "e", "f", "g", "h", "i" } })]], LOG
  end,
  ["limit of 4194304 keys"] = function()
    return script [[local x = m:sum("x", "count", { by = "k" })
      m:on("gc.pause", function() for k = 1, 1e9 do x:add(1, k) end end)]],
      LOG
  end,
  ["deeper than the limit of 32"] = function()
    return script [[local t, loop = m:table("t", { columns = { "a" } }), {}
      loop[1] = loop
      m:on("gc.pause", function() t:add { a = loop } end)]],
      LOG
  end,
}

describe("under a cap on memory and time #unsanitized", function()
  for limit, make in pairs(BEYOND) do
    it("a refusal says: " .. limit, function()
      local words = { make() }
      local ran = shell.run(
        CAPS
          .. shell.command("run", words[2] and words[1] or "pause", table.unpack(words, math.min(#words, 2)))
      )
      assert.matches(limit, ran.err)
      assert(ran.status == 2 or ran.status == 3, ran.status)
    end)
  end

  it("too many threads are refused", function()
    local w = perfdata.writer()
    local writer = [[for pid = 1, 4194305 do
      io.write(("<I4I2I2i4i4c8i4i4i8i8i8"):pack(3, 0, 56, pid, pid, "a", pid, pid, pid, 0, 1))
      io.write(pid % 1000 == 0 and "\68\0\0\0\0\0\8\0" or "")
    end]]
    local feed = ("(cat %s; lua5.4 %s) | "):format(shell.file("head", w:pipe {}), shell.file("w.lua", writer))
    local ran = shell.run(CAPS .. feed .. shell.command("run", "counters", "-"))
    assert.matches("more threads than the limit of 4194304", ran.err)
    assert.equal(3, ran.status)
  end)

  it("an endless line is left out, and the rest is read", function()
    local feed = ("(head -c 200M /dev/zero | tr '\\0' x; echo; cat %s) | "):format(LOG)
    local ran = shell.run("ulimit -v 150000; " .. feed .. shell.command("run", "pause", "-"))
    assert.equal(shell.run(shell.command("run", "pause", "-") .. " < " .. LOG).out, ran.out)
    assert.equal(0, ran.status)
  end)
end)

describe("a file that shrinks while it is read", function()
  local function samples()
    local w, records = perfdata.writer(), {}
    for time = 1, 20000 do
      records[time] = w:sample { time = time } .. (time % 100 == 0 and w:round() or "")
    end
    return w:file(records)
  end

  for kind, content in pairs {
    ["perf.data"] = samples,
    log = function()
      return shell.read(LOG) .. ("a line of the application\n"):rep(20000) .. shell.read(LOG)
    end,
    jfr = function()
      return shell.read("spec/fixtures/jfr/jdk25-g1-profile.jfr"):rep(4)
    end,
  } do
    it("is an error: " .. kind, function()
      local path = shell.file("shrinking", content())
      local body = ([[assert(io.open(%q, "w")):close() m:sum("n", "count"):observe("*", 1)]]):format(path)
      local ran = shell.gcm("run", script(body), path, "--unrestricted")
      assert.matches("shrinking: at offset %d+: the file shrank", ran.err)
      assert.equal(3, ran.status)
    end)
  end
end)

describe("a closed pipe", function()
  it("is an error, not a signal", function()
    local ran =
      shell.run(("(%s; echo $? >&2) | true"):format(shell.command("dump", "spec/fixtures/perf/pipe.data")))
    assert.equal("3\n", ran.err)
  end)
end)

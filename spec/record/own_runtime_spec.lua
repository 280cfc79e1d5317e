-- A runtime that a script describes.
local json = require "dkjson"
local shell = require "spec.support.shell"
local support = require "spec.record.support"

local TOY = [[
local gcm = require "gcm"
gcm.runtime("toy", {
  program = "^sleep$",
  files = { ["toy.sh"] = "echo 'toy 7' >{traces}/toy-$$.log" },
  environment = { TOY_HOOK = "{hooks}/toy.sh", TOY_PATH = { add = "first", separator = ":" } },
  threads = { ["^toy gc"] = "pause" },
  advice = { running = "Buy a faster toy." },
})
gcm.source("toy-log", { detect = function(line) return line:find("^toy ") end }, function(s)
  local emit = s:event("toy.gc", { pause = "ns" })
  s:clock { to_monotonic = 0 }
  s:on(function(line) emit { pause = s:number(line:match("%d+")) } end)
end)
return gcm.adapter("toy", { emits = { "gc.pause" } }, function(a)
  a:on("toy.gc", function(e) a:emit("gc.pause", { duration = e.pause, runtime = "toy" }) end)
end)]]

local function with_path(script, words)
  return shell.run(("GCM_PATH=%s TOY_PATH=own %s %s"):format(script, support.gcm, words))
end

describe("a runtime on GCM_PATH", function()
  local toy = shell.file("toy.lua", TOY)

  it("has its trace turned on, read and given to its process", function()
    local path = support.directory() .. "/trace.data"
    local ran = with_path(
      toy,
      ("record --own -o %s --runtime toy -- sh -c '. $TOY_HOOK; echo $$ $TOY_PATH'"):format(path)
    )
    local pause = json.decode(with_path(toy, "dump --event gc.pause " .. path).out)
    assert.equal(("%d first:own\n"):format(pause.pid), ran.out)
    assert.equal(7, pause.duration)
  end)

  it("changes nothing in a command unless it is named, and is then suggested", function()
    local ran = with_path(toy, "run pause --own -- sh -c 'echo $TOY_HOOK$TOY_PATH; sleep 1'")
    assert.equal("own\n", ran.out)
    assert.matches("turned on by `%-%-runtime toy`", ran.err)
  end)

  it("names its collector's threads, as do JDKs that shorten names in the middle", function()
    local roles = {}
    local script = shell.file("names.lua", TOY:gsub("return gcm.adapter", "gcm.adapter") .. [[
      return gcm.adapter("names", { emits = { "thread.name" } }, function(a)
        a:on("toy.gc", function()
          for tid, comm in ipairs { "toy gc 1", "Shenand..eads#3", "Runtime..ker#10", "worker" } do
            a:emit("thread.name", { pid = 1, tid = tid, comm = comm })
          end
        end)
      end)]])
    for line in
      with_path(script, "dump --event gc.thread " .. shell.file("log", "toy 1\n")).out:gmatch("[^\n]+")
    do
      local e = json.decode(line)
      roles[e.tid] = e.runtime .. " " .. e.role
    end
    assert.same({ "toy pause", "jvm both", "jvm pause" }, roles)
  end)

  it("gives `why` its advice", function()
    local script = shell.file(
      "advice.lua",
      [[
      local gcm = require "gcm"
      local advice = { cpu_wait = "Ask the neighbour to stop." }
      gcm.runtime("jvm", { threads = gcm.runtimes().jvm.threads, advice = advice })]]
    )
    local ran = with_path(script, "run why --format json examples/traces/jvm-neighbour.data")
    assert.matches("waiting for a CPU[^\n]*%. Ask the neighbour to stop%.", ran.out)
  end)

  it("is refused with its line if it is wrong", function()
    for description, complaint in pairs({
      ["{ enviroment = {} }"] = "the nearest is `environment`",
      ["{ environment = { A = 1 } }"] = "`A` in `environment` is not VARIABLE",
      ["{ files = { ['../x.sh'] = '' } }"] = "in `files` is not",
      ["{ threads = { ['^gc['] = 'pause' } }"] = "in `threads` is not",
      ["{ threads = { gc = 'always' } }"] = "in `threads` is not",
      ["{ program = 'a%' }"] = "Lua pattern",
    }) do
      local ran =
        with_path(shell.file("bad.lua", ("require('gcm').runtime('bad', %s)"):format(description)), "list")
      assert.equal(2, ran.status)
      assert.matches("bad.lua:1: .*" .. complaint, ran.err)
    end
  end)

  it("agrees with Erlang's own totals, and lets `why` explain its pauses #unsanitized", function()
    if shell.run("command -v escript").status ~= 0 then
      return pending("needs Erlang")
    end
    local script, path = "examples/runtimes/erlang.lua", support.directory() .. "/trace.data"
    local ran = with_path(
      script,
      ("record --own -o %s --runtime erlang -- escript %s/collect.erl"):format(path, support.programs)
    )
    local from, to, count, time = ran.out:match("^(%d+) (%d+) (%d+) (%d+)\n$")
    local seen, total = 0, 0
    for line in with_path(script, "dump --event gc.pause " .. path).out:gmatch("[^\n]+") do
      local pause = json.decode(line)
      if pause.start >= tonumber(from) and pause.start < tonumber(to) then
        seen = seen + 1
        total = total + pause.duration
      end
    end
    assert.near(tonumber(count), seen, 2)
    assert.near(1, total / tonumber(time), 0.25)
    if support.has_perf_events("") then
      local values =
        json.decode(with_path(script, "run pause why --format json " .. path).out).results[1].values
      assert.is_true(
        values["why.running"].value + values["why.cpu_wait"].value > 0.8 * values["pause.total"].value
      )
    end
  end)
end)

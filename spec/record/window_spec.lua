-- A finished trace is written piece by piece, as a recorder would, and its later part is copied out.
require "gcm.core"
local Copy = require "gcm.record.window.copy"
local Window = require "gcm.record.window"
local processes = require "gcm.native.processes"
local shell = require "spec.support.shell"

local PIECES = 20

local function append(path, text)
  local file <close> = assert(io.open(path, "ab"))
  assert(file:write(text))
end

-- Returns the copy of what was written after the first half; `time` is when that half ended.
local function second_half(name, data, time)
  local source, target = shell.directory(), shell.directory()
  local window <close> = Window.new(source, time - PIECES, error)
  local size = #data // PIECES + 1
  for piece = 1, PIECES do
    append(source .. "/" .. name, data:sub((piece - 1) * size + 1, piece * size))
    window:update(time + piece - PIECES // 2)
  end
  window:trim(time, math.huge)
  local copy = Copy.new(window, target, window:since(time))
  assert.is_nil(copy:extend())
  assert.is_nil(copy:complete())
  copy:close()
  return target
end

local function durations(path)
  local list = {}
  for index, pause in ipairs(shell.dump("gc.pause", path)) do
    list[index] = pause.duration
  end
  return list
end

-- The copy holds the trace's last pauses, but not all. Its first one may have been cut through.
local function assert_ending(whole, copy)
  local all, last = durations(whole), durations(copy)
  assert.is_true(#last > 2 and #last < #all, #last .. " of " .. #all)
  assert.same({ table.unpack(all, #all - #last + 2) }, { table.unpack(last, 2) })
  local input = shell.json("run", "pause", copy).inputs[1]
  assert.same({ 0, false }, { input.lost, input.truncated })
end

describe("a window over a growing recording", function()
  it("cuts .NET's trace between blocks, with the metadata that came before", function()
    local path = "spec/fixtures/dotnet/net10-concurrent.nettrace"
    assert_ending(path, second_half("dotnet-1.nettrace", shell.read(path), 1000))
  end)

  it("cuts Node's trace between events", function()
    local path = "spec/fixtures/v8/node20-basic.trace.json"
    assert_ending(path, second_half("node-1-1.json", shell.read(path), 1000))
  end)

  it("cuts the JVM's log between lines, and starts it when the copy starts", function()
    local log = shell.run("zcat examples/trace.data/jvm-*.log.gz || cat examples/trace.data/jvm-*.log").out
    local date = tonumber(log:match("\n%[(%d+)ms%]", #log // 2 - 1000))
    local time = date * 1000000 + 500000 - processes.now("unix") + processes.now()
    local copy = second_half("jvm-1.log", log, time)
    assert_ending(shell.file("jvm-1.log", log), copy)
    assert.matches("^%[" .. date .. "ms%][^\n]* Using G1\n", shell.read(copy .. "/jvm-1.log"))
  end)

  it("forgets the file of a process that has ended, once that is older than it keeps", function()
    local source, ended = shell.directory(), shell.run("echo $$").out:match("%d+")
    local window <close> = Window.new(source, 0, error)
    local living = ("go-%d.log"):format(processes.self().pid)
    append(source .. "/" .. living, "line\n")
    append(("%s/go-%d.log"):format(source, ended), "line\n")
    for time = 1, 4 do
      window:update(time)
      window:trim(time - 2, math.huge)
    end
    assert.equal(living .. "\n", shell.run("ls " .. source).out)
    assert.equal(10, window:newest().bytes)
  end)

  it("frees what is older than it keeps, and reads on when a file is replaced", function()
    local source, target = shell.directory(), shell.directory()
    local window <close> = Window.new(source, 0, error)
    local line = ("x"):rep(1023) .. "\n"
    for time = 1, 8 do
      append(source .. "/log", line:rep(1024))
      window:update(time)
      window:trim(0, 2 << 20)
    end
    assert.is_true(tonumber(shell.run("du -k " .. source .. "/log").out:match("%d+")) < 2200)
    os.remove(source .. "/log")
    append(source .. "/log", "last\n")
    window:update(9)
    local copy = Copy.new(window, target, window:since(7))
    assert.is_nil(copy:extend())
    copy:close()
    assert.is_true(shell.read(target .. "/log") == line:rep(1024) .. "last\n")
  end)
end)

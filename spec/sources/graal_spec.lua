local expect = require "spec.support.expect"
local shell = require "spec.support.shell"

local MS, MIB = 1000000, 1 << 20
local NEWER = "spec/fixtures/graal/graal25-verbose.log"

describe("the log of a GraalVM native image", function()
  it("agrees with the image's own summary, with and without -XX:+PrintGC", function()
    local text = expect.fixture("graal/graal23-verbose.log")
    for _, log in ipairs { text, (text:gsub("%[%a+ GC %(.-\n", "")) } do
      local collections = shell.dump("gc.collection", shell.file("gc.log", log))
      local total, count = expect.total(collections, "pause", function(e)
        return e.generation == 2
      end)
      assert.equal(tonumber(text:match("IncrementalGCCount: (%d+)")), #collections)
      assert.equal(tonumber(text:match("CompleteGCCount: (%d+)")), count)
      assert.near(tonumber(text:match("CompleteGCNanos: (%d+)")), total, 100 * count)
      assert.equal(3973278190593 - 3973264683485, collections[2].start - collections[1].start)
    end
  end)

  it("has times with -XX:+PrintGCTimeStamps", function()
    local log = "[110 msec: Incremental GC (CollectOnAllocation) 4096K->1024K, 0.0100000 secs]\n"
      .. "[1100 msec: Full GC (java.lang.System.gc()) 2048K->512K, 0.0400000 secs]\n"
    local values = shell.json("run", "pause", shell.file("gc.log", log)).results[1].values
    assert.near(0.05, values["pause.share"].value, 1e-9)
  end)

  it("is read in its newer form, with or without the word Pause", function()
    for _, text in ipairs { shell.read(NEWER), (shell.read(NEWER):gsub("Pause ", "")) } do
      local collections = shell.dump("gc.collection", shell.file("gc.log", text))
      assert.same({ 10250000, 4125000, 40 * MS }, expect.column(collections, "pause"))
      assert.same({ "allocation", "allocation", "explicit" }, expect.column(collections, "trigger"))
      local second = collections[2]
      assert.same({ 6 * MIB, 16 * MIB, 3 * MIB }, { second.heap_after, second.allocated, second.promoted })
    end
    assert.equal(64 * MIB, shell.dump("gc.config", NEWER)[1].heap_limit)
  end)

  it("counts a missing collection as lost", function()
    local text = shell.read(NEWER):gsub("[^\n]*GC%(1%)[^\n]*\n", "")
    assert.equal(1, shell.json("run", "pause", shell.file("gc.log", text)).inputs[1].lost)
  end)

  it("tells when the heap ran out", function()
    local text = shell.read(NEWER) .. "java.lang.OutOfMemoryError: Garbage-collected heap size exceeded.\n"
    assert.equal("heap", shell.dump("gc.out_of_memory", shell.file("gc.log", text))[1].space)
  end)
end)

local corpus = require "spec.support.corpus"
local shell = require "spec.support.shell"

local function ns(milliseconds)
  return math.floor(milliseconds * 1e6 + 0.5)
end

describe("the USDT adapter", function()
  local traces = {}
  for _, trace in ipairs(corpus.traces("usdt")) do
    traces[trace.name] = trace.path

    it("finds the pauses of " .. trace.name .. " to the nanosecond", function()
      local gc, values = trace.expected.gc, shell.json("run", "pause", trace.path).results[1].values
      assert.equal(gc.pause_count, values["pause.count"].value)
      assert.equal(ns(gc.pause_total_ms), values["pause.total"].value)
      assert.equal(ns(gc.pause_max_ms), values["pause.max"].value)
      local pauses = shell.dump("gc.pause", trace.path)
      for index, pause in ipairs(trace.expected.pauses) do
        local e = pauses[index]
        assert.same({ pause.start_ns, ns(pause.pause_ms), pause.tid }, { e.start, e.duration, e.tid })
      end
    end)
  end

  it("takes a collection's generation from the probe", function()
    local generations = { ["cpython.data"] = { [0] = 0, 1, 2 }, ["hotspot.data"] = { [0] = 0, 2 } }
    for name, generation_of in pairs(generations) do
      local collections, index = shell.dump("gc.collection", traces[name]), 0
      for _, probe in ipairs(shell.dump("sdt_*", traces[name])) do
        if probe.event:find("start$") or probe.event:find("begin$") then
          index = index + 1
          assert.equal(index, collections[index].number)
          assert.equal(generation_of[probe.arg1], collections[index].generation)
        end
      end
      assert.equal(#collections, index)
    end
  end)

  it("takes the VM thread for the collector's, but not a Python thread", function()
    local roles = {}
    for _, thread in ipairs(shell.dump("gc.thread", traces["hotspot.data"])) do
      roles[thread.tid] = thread.role
    end
    assert.equal("pause", roles[14077])
    assert.equal("", shell.gcm("dump", "--event", "gc.thread", traces["cpython.data"]).out)
  end)
end)

local corpus = require "spec.support.corpus"
local gcm = require "gcm"
local shell = require "spec.support.shell"

describe("the gc metric", function()
  for _, trace in ipairs(corpus.traces("dotnet")) do
    local expected = trace.expected.gc
    if expected.count > 0 then
      it("gives TraceEvent's counts and means for " .. trace.name, function()
        local result = shell.json("run", "gc", trace.path).results[1]
        assert.equal(expected.count, result.values["gc.count"].value)
        assert.equal(expected.count, #result.tables.collections)
        for generation = 0, 2 do
          local name = ("gc.gen%d.count"):format(generation)
          assert.equal(expected.count_by_generation[generation + 1], result.values[name].value)
        end
        assert.near(expected.collections_pause_mean_ms, result.values["gc.pause.mean"].value / 1e6, 1e-5)
        local gen2 = result.values["gc.gen2.pause.mean"].value
        if expected.count_by_generation[3] == 0 then
          assert.is_nil(gen2)
          assert.equal(0, result.values["gc.gen2.pause.count"].value)
        else
          assert.near(expected.gen2_pause_mean_ms, gen2 / 1e6, 1e-5)
        end
      end)
    end
  end

  it("does not count zero of a generation where generations are not reported", function()
    local events = gcm.events { { event = "gc.collection", start = 0, duration = 5, pause = 5 } }
    local total = assert(gcm.run({ "gc" }, { events })).results[1]
    assert.equal(1, total.values["gc.count"].value)
    assert.matches("generation", total.missing["gc.gen2.count"])
  end)
end)

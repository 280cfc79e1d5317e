local corpus = require "spec.support.corpus"
local shell = require "spec.support.shell"
local total = require("spec.support.expect").total
local by_type = require("spec.support.events").by_type

local function ns(ms)
  return ms and math.floor(ms * 1e6 + 0.5)
end

local function check_figures(trace)
  local report = shell.json("run", "pause", "gc", trace.path)
  local result, gc = report.results[1], trace.expected.gc
  if gc.pause_count then
    assert.equal(gc.pause_count, result.values["pause.count"].value)
    assert.near(ns(gc.pause_total_ms), result.values["pause.total"].value, 500)
    assert.equal(gc.pause_count > 0 and ns(gc.pause_max_ms) or nil, result.values["pause.max"].value)
  else
    assert.is_nil(result.values["pause.total"])
    assert.matches("-Xlog:gc*", result.missing["pause.total"], 1, true)
  end
  if gc.count then
    assert.equal(gc.count, result.values["gc.count"].value)
  end
  assert.equal(0, report.inputs[1].lost)
  assert.equal(trace.name:find("%-cut") ~= nil, report.inputs[1].truncated)
end

local function check_pauses(expected, raw, uniform)
  local outer = 0
  for index, pause in ipairs(expected.pauses or {}) do
    assert.equal(ns(pause.pause_ms), raw[index].duration)
    assert.equal(pause.nested_in ~= nil, raw[index].nested == true)
    if pause.number then
      assert.same({ pause.number, pause.name }, { raw[index].id, raw[index].name })
      assert.same({ pause.heap_before, pause.heap_after }, { raw[index].before, raw[index].after })
    end
    if not pause.nested_in then
      outer = outer + 1
      assert.equal(ns(pause.pause_ms), uniform[outer].duration)
    end
  end
end

local function check_collections(expected, collections)
  local numbered = {}
  for _, collection in ipairs(collections) do
    numbered[collection.number] = collection
  end
  for _, wanted in ipairs(expected.collections or {}) do
    local got = numbered[wanted.number]
    assert.equal(ns(wanted.pause_ms), got.pause)
    for field, name in pairs {
      heap_before = "heap_before",
      heap_after = "heap_after",
      kind = "name",
      reason = "reason",
    } do
      if wanted[field] ~= nil then
        assert.equal(wanted[field], got[name])
      end
    end
  end
end

describe("a JVM log", function()
  for _, trace in ipairs(corpus.traces("jvmlog")) do
    it("matches its oracle: " .. trace.name, function()
      check_figures(trace)
      local expected, events = trace.expected, by_type(shell.dump("*", trace.path))
      check_pauses(expected, events["jvmlog.pause"], events["gc.pause"])
      check_collections(expected, events["gc.collection"])
      if expected.safepoints then
        assert.equal(expected.safepoints.count, #events["jvmlog.safepoint"])
        assert.near(ns(expected.safepoints.total_ms), total(events["jvmlog.safepoint"], "duration"), 500)
      end
      local stalls = {}
      for _, stall in ipairs(events["gc.stall"]) do
        stalls[#stalls + 1] = stall.name == "Allocation Stall" and stall or nil
      end
      assert.equal(ns((expected.allocation_stalls or {}).total_ms or 0), (total(stalls, "duration")))

      -- The phases at the top of the tree are the pauses.
      local top = {}
      for _, phase in ipairs(events["gc.phase"]) do
        top[#top + 1] = phase.level == 0 and not phase.concurrent and phase or nil
      end
      assert.equal(total(events["gc.pause"], "duration"), (total(top, "duration")))
    end)
  end
end)

-- What the page is given. spec/suites/browser/ opens it in a browser.
local gcm = require "gcm"
local json = require "dkjson"
local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local function tables_of(html)
  local tables = {}
  for _, metric in ipairs(json.decode(html:match('id="data">(.-)</script>')).sides[1].metrics) do
    for _, instrument in ipairs(metric.instruments) do
      tables[instrument.name] = instrument.table
    end
  end
  return tables
end

describe("the HTML report", function()
  it("holds a few thousand of many pauses, within a memory limit that all of them exceed", function()
    local lines = { "[0.000s][info][gc] Using Serial" }
    for i = 1, 60000 do
      local shape = "[%d.000s][info][gc] GC(%d) Pause Young (Allocation Failure) 3M->1M(8M) %.3fms"
      lines[i + 1] = shape:format(i, i, i == 43210 and 777 or 1 + i % 997 / 1000)
    end
    local log = shell.file("gc.log", table.concat(lines, "\n") .. "\n")
    local ran = shell.gcm("run", "pause", log, "--format", "html", "--memory-limit", "16MiB")
    assert.equal("", ran.err)
    local timeline, longest = tables_of(ran.out)["pause.timeline"], 0
    for _, row in ipairs(timeline.rows) do
      longest = math.max(longest, row[2])
    end
    assert.same({ 60000, 777000000 }, { timeline.count, longest })
    assert.is_true(#timeline.rows <= 4000 and #timeline.rows > 2000)
  end)

  it("stays under 5 MB however much a metric collects", function()
    local wordy = gcm.script(
      "wordy.lua",
      [[return require("gcm").metric("wordy", "", function(m)
        for i = 1, 8 do
          local rows = m:table("t" .. i, { columns = { "at:time", "words" } })
          m:on("gc.pause", function()
            for at = 1, 1000 do rows:add { at = at, words = ("<"):rep(190) } end
          end)
        end
      end)]]
    )
    local html = assert(gcm.run({ wordy }, gcm.events { scripts.pause(0, 5) })):write("html")
    assert.is_true(#html < 5000000)
  end)

  it("has no markup from the trace", function()
    local reason = "</script><!--<b>\xff"
    local html =
      assert(gcm.run("pause", gcm.events { scripts.pause(0, 5, { reason = reason }) })):write("html")
    assert.is_nil(html:find("<b>", 1, true))
    assert.equal("</script><!--<b>\\xff", tables_of(html).pause.rows[1][1])
  end)

  it("has each collector's states from before a pause until after it", function()
    local result = shell.json("run", "why", "examples/trace.data", "--charts").results[1]
    local pause = result.tables["why.threads"][1]
    local lane, time = pause.lanes[1], -pause.margin
    for _, stretch in ipairs(lane.stretches) do
      assert.equal(time, stretch[1])
      time = time + stretch[2]
    end
    assert.same({ "collector", pause.duration + pause.margin }, { lane.role, time })
    assert.equal(result.tables["why.worst"][1].start, pause.start)
  end)

  it("leaves out `why` for a trace without pauses", function()
    for _, metric in ipairs(shell.json("report", "spec/fixtures/perf/sched-6.1.data", "--charts").metrics) do
      assert.not_equal("why", metric.name)
    end
  end)

  it("draws merged states that were saved with --charts", function()
    local trace, state = "spec/fixtures/usdt/cpython.data", shell.directory() .. "/a.state"
    assert.is_nil(shell.json("run", "pause", trace).results[1].tables["pause.timeline"])
    shell.gcm("run", "pause", trace, "--charts", "-o", state)
    assert.equal(
      2 * 402,
      tables_of(shell.gcm("merge", state, state, "--format", "html").out)["pause.timeline"].count
    )
  end)
end)

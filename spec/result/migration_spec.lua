-- The fixture is what release 0.1 wrote for all its metrics on examples/trace.data.
local shell = require "spec.support.shell"

local TRACE = "examples/trace.data"
-- stylua: ignore
local METRICS = {
  "alloc", "blocked", "counters", "duration", "gc", "gc-cpu", "heap", "memory", "mmu", "pause", "phases",
  "sched-latency", "threads", "why",
}

describe("a state of release 0.1", function()
  local old = shell.file("old.state", shell.run("gzip -dc spec/fixtures/released/all-metrics.state.gz").out)
  local new = shell.directory() .. "/new.state"
  shell.run(shell.command("run", table.unpack(METRICS)) .. " " .. TRACE .. " -o " .. shell.quote(new))
  local before, now = shell.json("merge", old).results[1], shell.json("merge", new).results[1]

  for order, states in pairs { first = { old, new }, last = { new, old } } do
    it("merges with one of today when it comes " .. order, function()
      local result = shell.json("merge", table.unpack(states))
      local total = result.results[1]
      for _, name in ipairs { "pause.total", "gc.count", "gc.cpu_time", "threads.running", "why.cpu_wait" } do
        assert.equal(before.values[name].value + now.values[name].value, total.values[name].value, name)
      end
      assert.equal(
        math.min(before.values["mmu.1s"].value, now.values["mmu.1s"].value),
        total.values["mmu.1s"].value
      )
      assert.equal(#before.tables.phases, #total.tables.phases)
      assert.equal(2 * before.tables.phases[1].count, total.tables.phases[1].count)
      -- The old run's evidence still counts: `why` names the neighbour that had the CPU.
      assert.equal(now.notes[1]:match("behind (%S+)"), assert(total.notes[1]:match("behind (%S+)")))
      for _, warning in ipairs(result.warnings) do
        for name in (warning:match("the total of (.-) leaves out .* not measured") or ""):gmatch("[^, ]+") do
          assert(not before.values[name] and not before.tables[name], warning)
        end
      end
    end)
  end
end)

-- Fails allocations in turn: see spec/fuzz/allocations.c. Run by `make test-sweeps`.
local seeds = require "spec.fuzz.seeds"
local shell = require "spec.support.shell"

local SMALL = { "gotrace", "jfr", "tracejson", "perfdata", "compressed" }
local FIXTURES = "perf/zstd2.data tracedat/v7-zstd.dat dotnet/net10-workstation.nettrace jfr/jdk8-cms.jfr.gz "
  .. "joined/node-neighbour.data perf/threads.data"

describe("a failed allocation", function()
  it("ends in the right result or in GCM_NO_MEMORY, and leaks nothing", function()
    local words = { os.getenv("ALLOCATION_SAMPLES") or 4, os.getenv("GCM_SEED") or 1 }
    for _, target in ipairs(SMALL) do
      table.insert(words, shell.file(target, seeds[target]()[1]))
    end
    table.insert(words, (FIXTURES:gsub("%S+", "spec/fixtures/%0")))
    local ran = shell.run(shell.build .. "/spec/allocations " .. table.concat(words, " "))
    assert(ran.status == 0, ran.out .. ran.err)
    assert.matches("two jobs: failed [1-9]", ran.out)
  end)
end)

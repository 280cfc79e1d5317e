-- Fails allocations in turn: see spec/suites/fuzz/allocations.c. Run by `make test-sweeps`.
local seeds = require "spec.suites.fuzz.seeds"
local shell = require "spec.support.shell"

local SEED = os.getenv("GCM_SEED") or 1

local SMALL_METRIC = [[
return require("gcm").metric("small", "Stacks, pauses and states", function(m)
  m:stacks("stacks", "count"):observe("*", 1)
  m:histogram("pauses", "ns", { by = "name" }):observe("gc.pause", "duration")
  m:sum("states", "ns", { by = "state" }):observe("thread.interval", "duration")
end)]]

describe("a failed allocation ends in the right result or in GCM_NO_MEMORY, and leaks nothing:", function()
  local directory = shell.directory()

  local function put(name, content)
    shell.run(("cd %s && mkdir -p $(dirname %s)"):format(directory, name))
    shell.write(directory .. "/" .. name, content)
  end

  setup(function()
    shell.run("ln -s $PWD/spec/fixtures " .. directory)
    put("small.lua", SMALL_METRIC)
    for _, target in ipairs { "gotrace", "jfr", "tracejson" } do
      put(target, seeds[target]()[1])
    end
    local compressed = seeds.compressed()
    put("gzip", compressed[1])
    put("zstd", compressed[4])
    for _, input in ipairs(seeds.symbols()) do
      for start, name, first in input:gmatch("()==> (%S+) <==\n()") do
        put(name, input:sub(first, (input:find("==> ", start + 1, true) or 0) - 1))
      end
    end
  end)

  -- Two processes share the jobs.
  local function sweep(metric, in_c, in_lua, jobs)
    local halves, count = { "", "" }, 0
    for job in jobs:gmatch("%S+") do
      count = count + 1
      halves[count % 2 + 1] = halves[count % 2 + 1] .. " " .. job
    end
    local program = ("$(realpath %s)/spec/allocations"):format(shell.build)
    local ran = shell.run(
      ("program=%s; cd %s; printf '%%s\\n' '%s' '%s' | xargs -P2 -L1 $program %s %s %s %s"):format(
        program,
        directory,
        halves[1],
        halves[2],
        metric,
        in_c,
        in_lua,
        SEED
      )
    )
    assert(ran.status == 0, ran.out .. ran.err)
    assert.equal(count, select(2, ran.out:gsub("failed [1-9]%d+ allocations in C", "")))
  end

  it("each one in C, under a small metric #unsanitized", function()
    sweep(
      "./small.lua",
      "every",
      20,
      [[new gotrace jfr tracejson gzip zstd input/data
      fixtures/perf/zstd2.data fixtures/tracedat/v7-zstd.dat fixtures/dotnet/net10-workstation.nettrace]]
    )
  end)

  it("each one in C and in Lua, under a small metric #unsanitized", function()
    sweep("./small.lua", "every", "every", "gotrace zstd")
  end)

  it("each one in C, under all shipped metrics #unsanitized", function()
    sweep("report", "every", 20, "gotrace input/data")
  end)

  it("each chain of calls in C, under all shipped metrics", function()
    sweep(
      "report",
      "chains",
      4,
      [[new gotrace jfr tracejson input/data gzip gotrace,jfr fixtures/perf/zstd2.data
      fixtures/tracedat/v7-zstd.dat fixtures/dotnet/net10-workstation.nettrace fixtures/jfr/jdk8-cms.jfr.gz
      fixtures/joined/node-neighbour.data fixtures/perf/threads.data]]
    )
  end)
end)

-- Cuts traces at many lengths. Run by `make test-sweeps`; GCM_SEED picks other lengths.
local gcm = require "gcm"
local seeds = require "spec.suites.fuzz.seeds"
local shell = require "spec.support.shell"

local SEED, CUTS = tonumber(os.getenv("GCM_SEED")) or 1, 24

-- With `marks_end`, the format tells a whole file from one that ends between two records.
local TRACES = {
  { "perf/switch-task.data", marks_end = true },
  { "perf/zstd2.data", marks_end = true },
  { "perf/pipe.data" },
  { "usdt/cpython.data", marks_end = true },
  { "tracedat/v6.dat", marks_end = true },
  { "tracedat/v7-zstd.dat", marks_end = true },
  { "dotnet/net10-workstation.nettrace", marks_end = true },
  { "dotnet/v6-transcoded.nettrace", marks_end = true },
  { "jfr/jdk25-g1-profile.jfr", marks_end = true },
  { "jfr/jdk8-cms.jfr.gz", marks_end = true },
  { "go/go126-generations.trace.gz", marks_end = true },
  { "v8/node20-basic.trace.json", marks_end = true },
  { "v8/node20-basic.log" },
  { "go/go126-basic.log" },
  { "jvmlog/jdk25-g1-brief.log" },
  { "jvmlog/jdk8-parallel.log" },
}

local PAUSES = gcm.script(
  "pauses.lua",
  [[return require("gcm").metric("pauses", "Each pause", function(m)
      m:sum("pauses", "count", { by = "duration" }):observe("gc.pause", 1)
    end)]]
)

-- The trace's entry among the inputs, and how many pauses of each length it has; or nil and why.
local function read(path)
  local result, why = gcm.run({ PAUSES }, path)
  if not result then
    return nil, why
  end
  local counts = {}
  for _, row in ipairs(result.results[1].tables.pauses or {}) do
    counts[row.duration] = row.count
  end
  return result.inputs[1], counts
end

describe("a cut trace", function()
  local path = shell.directory() .. "/cut"

  for _, trace in ipairs(TRACES) do
    it("is refused by name, or has only true pauses and says that it is cut: " .. trace[1], function()
      math.randomseed(SEED)
      local content = shell.read("spec/fixtures/" .. trace[1])
      local whole, true_pauses = assert(read(shell.write(path, content)))
      for _ = 1, CUTS do
        local length = math.random(#content - 1)
        local input, pauses = read(shell.write(path, content:sub(1, length)))
        local case = ("cut at %d"):format(length)
        if input then
          assert(input.events <= whole.events, case .. ": has more events")
          assert(
            input.truncated or input.events == whole.events or not trace.marks_end,
            case .. ": is silent"
          )
          for duration, count in pairs(pauses) do
            assert(count <= (true_pauses[duration] or 0), ("%s: has a pause of %d ns"):format(case, duration))
          end
        else
          assert(pauses:find(path, 1, true) and not pauses:find(".lua:", 1, true), case .. ": " .. pauses)
        end
      end
    end)
  end

  for target, inputs in pairs(seeds) do
    it("ends well under every metric: the seeds of " .. target, function()
      local directory, all = shell.directory(), inputs()
      for i, input in ipairs(all) do
        shell.write(("%s/%d"):format(directory, i), input)
      end
      local line = ("%s/spec/replay --cuts %d %d %s/*"):format(
        shell.build,
        2 * CUTS // #all + 1,
        SEED,
        directory
      )
      assert.same({ status = 0, out = "", err = "" }, shell.run(line))
    end)
  end
end)

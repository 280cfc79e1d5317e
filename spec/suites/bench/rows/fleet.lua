-- Many traces: the cost of a small one, and what a second job gains on large ones.
local inputs = require "spec.suites.bench.inputs"

local SMALL_COUNTS, LARGE_COUNT = { 500, 5000 }, 8

local function copies(bench, name, original, count, how)
  return bench.input(name, function(path)
    local line = 'mkdir %s && for n in $(seq %d); do %s %s %s/"$n"-gc.log; done'
    bench.run(line:format(bench.quote(path), count, how, bench.quote(original), bench.quote(path)))
  end)
end

return function(bench)
  for _, count in ipairs(SMALL_COUNTS) do
    local small = copies(bench, count .. "-small-logs", inputs.SMALL_JVM_LOG, count, "cp")
    local figures = bench.compare {
      title = ("pause on %d small logs, one job"):format(count),
      input = small,
      gcm = bench.gcm("run", "pause", "--each", small, "--jobs", 1),
    }
    print(("  %.2f ms a log (target: under 3)"):format(figures[1].seconds * 1000 / count))
  end

  local log = require("spec.suites.bench.jvm_inputs").storm()
  local large = copies(bench, "large-logs", log, LARGE_COUNT, "ln")
  bench.compare {
    title = "pause on 8 large logs, two jobs",
    input = large,
    gcm = bench.gcm("run", "pause", "--each", large, "--jobs", 2),
    peers = {
      { name = "gcm --jobs 1", line = bench.gcm("run", "pause", "--each", large, "--jobs", 1), target = 1.7 },
    },
  }
end

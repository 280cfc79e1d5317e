-- Time and memory at ten times the size, from a file and from a pipe.
local inputs = require "spec.suites.bench.inputs"

local function fastest(bench, line)
  local best
  for _ = 1, 3 do
    local took = bench.time(line)
    best = best and best.seconds < took.seconds and best or took
  end
  return best
end

return function(bench)
  local traces, sizes = { inputs.streamed_scheduler(), inputs.tenfold_scheduler() }, {}
  for i, trace in ipairs(traces) do
    sizes[i] = tonumber((bench.run("wc -c < " .. bench.quote(trace))))
  end
  print(("threads on %.0f MB and on %.0f MB"):format(sizes[1] / 1e6, sizes[2] / 1e6))
  for _, way in ipairs({ { "a file", "%s < %s" }, { "a pipe", "cat %s | %s" } }) do
    local took = {}
    for i, trace in ipairs(traces) do
      local words = { bench.gcm("run", "threads", "-"), bench.quote(trace) }
      local first = way[1] == "a file" and 1 or 2
      took[i] = fastest(bench, way[2]:format(words[first], words[3 - first]))
    end
    local growth = 10 * (took[2].seconds / took[1].seconds) / (sizes[2] / sizes[1])
    local layout =
      "  from %s: %.2f s and %.0f MB, then %.2f s and %.0f MB: %.1fx for 10x the bytes (target: 11x)"
    print(
      layout:format(way[1], took[1].seconds, took[1].rss / 1e6, took[2].seconds, took[2].rss / 1e6, growth)
    )
  end
end

-- A whole run on a tiny trace, which is nearly all start-up.
local RUNS = 200
local TRACES =
  { "spec/fixtures/dotnet/net10-workstation.nettrace", "spec/fixtures/jvmlog/jdk25-g1-brief.log" }

local function milliseconds(bench, line)
  local best = math.huge
  for _ = 1, 3 do
    best = math.min(best, bench.time(("for _ in $(seq %d); do %s; done"):format(RUNS, line)).seconds)
  end
  return best * 1000 / RUNS
end

return function(bench)
  print(("/bin/true: %.1f ms"):format(milliseconds(bench, "/bin/true")))
  print(("gcm --version: %.1f ms"):format(milliseconds(bench, bench.gcm("--version"))))
  for _, trace in ipairs(TRACES) do
    print(
      ("pause on %s: %.1f ms (target: under 5)"):format(
        trace,
        milliseconds(bench, bench.gcm("run", "pause", trace))
      )
    )
  end
end

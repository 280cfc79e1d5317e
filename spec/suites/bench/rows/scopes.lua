-- What a scope costs: 100,000 iterations with --by iteration, against reading them without it.
local COUNT = 100000

local function write_markers(path)
  local line = "           bench-100     [000] ..... %.6f: tracing_mark_write: iteration %s\n"
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write("# tracer: nop\n"))
  math.randomseed(1)
  local now = 100
  for _ = 1, COUNT do
    local length = 1e-4 + math.random() * 9e-4
    assert(file:write(line:format(now, "begin work"), line:format(now + length, "end ops=100")))
    now = now + length + 1e-5
  end
end

return function(bench)
  local trace = bench.input("iterations.txt", write_markers)
  local figures = bench.compare {
    title = "duration --by iteration, on 100,000 iterations",
    input = trace,
    gcm = bench.gcm("run", "duration", "--by", "iteration", trace),
    max_rss = 75,
    peers = {
      {
        name = "the same as JSON",
        line = bench.gcm("run", "duration", "--by", "iteration", trace, "--format", "json"),
      },
      { name = "without --by", line = bench.gcm("run", "duration", trace) },
    },
  }
  -- With --by iteration the trace is read twice.
  local scoped, plain = figures[1], figures[3]
  local microseconds = (scoped.seconds - 2 * plain.seconds) * 1e6 / COUNT
  print(("  a scope takes %.0f µs and %.0f bytes"):format(microseconds, (scoped.rss - plain.rss) / COUNT))
end

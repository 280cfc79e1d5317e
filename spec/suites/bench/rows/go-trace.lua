-- Pauses from a Go execution trace, against Go's own reader.
return function(bench)
  bench.need("go", "golang, 1.22 or later")
  local trace = bench.input("go.trace", function(path)
    local program = bench.quote(path .. ".program")
    bench.run(("go build -trimpath -o %s %s/churn.go"):format(program, bench.workloads))
    bench.run(("%s %s 50000000 && rm %s"):format(program, bench.quote(path), program))
  end)
  bench.compare {
    title = "pause on a Go execution trace",
    input = trace,
    gcm = bench.gcm("run", "pause", trace),
    max_rss = 64,
    -- The first orders and prints every event; the second only decodes and counts them.
    peers = {
      { name = "go tool trace -d=parsed", line = "go tool trace -d=parsed " .. bench.quote(trace) },
      { name = "go tool trace -d=footprint", line = "go tool trace -d=footprint " .. bench.quote(trace) },
    },
  }
end

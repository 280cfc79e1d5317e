-- A script's handler on a trace.dat, against `trace-cmd report` only printing the same events.
local shell = require "spec.support.shell"

local PAGE, CPUS, REPEATS, SECOND = 4096, 2, 6000, 1000000000

-- Recording this much would take over the machine's ftrace, so the pages of a small recording,
-- which spans less than a second, are repeated once a second.
local function repeat_pages(path)
  local small = shell.read("spec/fixtures/tracedat/v6.dat")
  local table_at = select(2, small:find("flyrecord\0", 1, true)) + 1
  local start = string.unpack("<i8", small, table_at)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(small:sub(1, start)))
  for cpu = 0, CPUS - 1 do
    local offset, size = string.unpack("<i8i8", small, table_at + cpu * 16)
    local position = file:seek("end")
    for round = 0, REPEATS - 1 do
      for page = offset + 1, offset + size, PAGE do
        local time = string.unpack("<i8", small, page) + round * SECOND
        assert(file:write(string.pack("<i8", time), small:sub(page + 8, page + PAGE - 1)))
      end
    end
    file:seek("set", table_at - 1 + cpu * 16)
    assert(file:write(string.pack("<i8i8", position, size * REPEATS)))
  end
end

return function(bench)
  local trace = bench.input("repeated.dat", repeat_pages)
  bench.compare {
    title = "a handler that sums run time per thread",
    input = trace,
    gcm = bench.gcm("run", bench.workloads .. "/run_time.lua", trace),
    max_rss = 64,
    peers = {
      {
        name = "trace-cmd report -F sched_switch",
        line = "trace-cmd report -F sched_switch -i " .. bench.quote(trace),
        needs = "trace-cmd",
      },
    },
  }
end

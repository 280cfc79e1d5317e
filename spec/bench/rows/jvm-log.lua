-- `pause` on a long G1 log, against GCViewer; and the cost of each of many small logs.
local shell = require "spec.support.shell"

local SAMPLE = "spec/fixtures/jvmlog/jdk17-g1.log"
local SIZE, SMALL_LOGS = 101e6, 1000

-- A real log's collections over and over, with uptimes and ids that run on.
local function write_long_log(path)
  local head, body = shell.read(SAMPLE):match("^(.-\n)(%[[^\n]*GC%(0%).*GC%(25%) User[^\n]*\n)")
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(head))
  for round = 0, SIZE // #body do
    local text = body:gsub("%[([%d.]+)s%]", function(uptime)
      return ("[%.3fs]"):format(uptime + 5 * round)
    end)
    assert(file:write((text:gsub("GC%((%d+)%)", function(id)
      return ("GC(%d)"):format(id + 26 * round)
    end))))
  end
end

return function(bench)
  local log = bench.input("jvm-g1.log", write_long_log)
  bench.compare {
    title = "pause on a JVM log",
    input = log,
    gcm = bench.gcm("run", "pause", log),
    max_rss = 64,
    -- A command that writes GCViewer's summary of the log given as its last argument, such as
    -- sh -c 'java -jar gcviewer.jar "$0" summary.csv'
    peers = { { name = "GCViewer", env = "GCM_BENCH_GCVIEWER", target = 25 } },
  }

  local folder = bench.input("jvm-small-logs", function(path)
    bench.run("mkdir " .. bench.quote(path))
    local text = shell.read(SAMPLE)
    for index = 1, SMALL_LOGS do
      shell.write(("%s/gc-%d.log"):format(path, index), text)
    end
  end)
  local spent = bench.time(bench.gcm("run", "pause", "--jobs", "1", "--each", folder))
  print(
    ("pause on %d small JVM logs: %.2f ms each (target: under 3)"):format(
      SMALL_LOGS,
      spent.seconds * 1e3 / SMALL_LOGS
    )
  )
end

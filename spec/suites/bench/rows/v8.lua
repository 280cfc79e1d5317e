-- Pauses from V8's log and from its trace events. Neither has a stock reader, so `cat` is the peer.
local shell = require "spec.support.shell"

local SIZE = 100e6

-- Writes a recording again and again, each time later by `period`, until the file is large.
local function extend(path, text, stamp, period, between)
  local file <close> = assert(io.open(path, "ab"))
  for round = 0, SIZE // #text do
    local later = text:gsub(stamp, function(before, time, after)
      return ("%s%d%s"):format(before, time + round * period, after)
    end)
    file:write(round > 0 and between or "", later)
  end
end

return function(bench)
  local log = bench.input("v8.log", function(path)
    extend(path, shell.read("spec/fixtures/v8/node22-basic.log"), "(%] +)(%d+)( ms:)", 10000, "")
  end)
  local json = bench.input("v8.trace.json", function(path)
    local events = shell.read("spec/fixtures/v8/node20-basic.trace.json"):match("%[(.*)%]")
    extend(shell.write(path, '{"traceEvents":['), events, '("ts":)(%d+)(,)', 2000000, ",")
    local file <close> = assert(io.open(path, "ab"))
    file:write("]}")
  end)
  for _, row in ipairs { { "a --trace-gc log", log }, { "Node's trace events", json } } do
    local title, input = "pause on " .. row[1], row[2]
    bench.compare { title = title, input = input, gcm = bench.gcm("run", "pause", input), max_rss = 64 }
  end
end

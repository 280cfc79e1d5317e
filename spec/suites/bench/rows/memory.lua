-- The peak memory of text and HTML reports on the JVM's files and a perf.data at ten times their sizes.
local inputs = require "spec.suites.bench.jvm_inputs"
local memo = require "gcm.util.memo"
local shell = require "spec.support.shell"

local TIMES, LIMIT_MB = 10, 64
local SECOND = 1000000000

-- Writes what `copy_of(content, round)` makes of a file, ten times.
local function tenfold(bench, original, copy_of)
  return bench.input("tenfold-" .. original:match("[^/]*$"), function(path)
    local content = shell.read(original)
    local file <close> = assert(io.open(path, "wb"))
    for round = 0, TIMES - 1 do
      assert(file:write(round == 0 and content or copy_of(content, round)))
    end
  end)
end

-- Moves on every number that `pattern` matches, by more than the largest of them each round.
local function moved_on(text, pattern, round)
  local step = 0
  for number in text:sub(-1000000):gmatch(pattern) do
    step = math.max(step, number:match("%d+") + 1)
  end
  return (
    text:gsub(
      pattern,
      memo(function(found)
        return (found:gsub("%d+", ("%d"):format(found:match("%d+") + round * step), 1))
      end)
    )
  )
end

local function later_unified_log(text, round)
  local collections = text:match("(\n%[[^\n]*GC%(0%).*GC%(%d+%)[^\n]*)\n"):sub(2) .. "\n"
  return moved_on(moved_on("\n" .. collections, "\n%[%d+%.", round), "GC%(%d+%)", round):sub(2)
end

local function later_old_log(text, round)
  return moved_on(text, "%f[%d]%d+%.%d%d%d: %[", round)
end

-- A chunk's header has its size at offset 8, and its start in Unix nanoseconds at offset 32.
local function later_chunks(file, round)
  local parts, at = {}, 1
  while at <= #file do
    local size, start = string.unpack(">i8", file, at + 8), string.unpack(">i8", file, at + 32)
    local later = string.pack(">i8", start + round * 3600 * SECOND)
    table.insert(parts, file:sub(at, at + 31) .. later .. file:sub(at + 40, at + size - 1))
    at = at + size
  end
  return table.concat(parts)
end

return function(bench)
  local log, jfr = inputs.storm()
  for _, trace in ipairs {
    tenfold(bench, log, later_unified_log),
    tenfold(bench, inputs.old_log(), later_old_log),
    tenfold(bench, jfr, later_chunks),
    require("spec.suites.bench.inputs").tenfold_scheduler(),
  } do
    print(("report on %s (%.0f MB)"):format(trace:match("[^/]*$"), bench.size(trace) / 1e6))
    for _, format in ipairs { "text", "html" } do
      local took = bench.time(bench.gcm("report", trace, "--format", format))
      local verdict = bench.verdict(took.rss <= LIMIT_MB * 1e6, LIMIT_MB .. " MB")
      print(("  %-5s %8.1f s %7.1f MB%s"):format(format, took.seconds, took.rss / 1e6, verdict))
    end
  end
end

-- What a benchmark row is handed: cached inputs, and commands timed side by side.
local shell = require "spec.support.shell"

local bench = { quote = shell.quote, gcm = shell.command, workloads = "spec/suites/bench/workloads" }

local RUNS = tonumber(os.getenv("GCM_BENCH_RUNS")) or 5
local SECONDS_PER_COMMAND = 10

bench.cache = (os.getenv("XDG_CACHE_HOME") or os.getenv("HOME") .. "/.cache") .. "/gcm/bench"

-- Runs a shell line that must succeed; returns its standard output and error.
function bench.run(line)
  local ran = shell.run(line)
  if ran.status ~= 0 then
    error(("%s\nexited with %d: %s"):format(line, ran.status, ran.err), 0)
  end
  return ran.out, ran.err
end

-- Leaves the row without failing the run.
function bench.skip(why)
  error({ skipped = why })
end

function bench.has(program)
  return shell.run("command -v " .. shell.quote(program)).status == 0
end

function bench.need(program, package)
  if not bench.has(program) then
    bench.skip(("needs %s, from the package %s"):format(program, package or program))
  end
end

-- The path of a cached file or directory. `make(path)` writes it the first time.
function bench.input(name, make)
  local path = bench.cache .. "/" .. name
  if shell.run("test -e " .. shell.quote(path)).status ~= 0 then
    print("making " .. path)
    local unfinished = bench.cache .. "/unfinished-" .. name
    bench.run(("mkdir -p %s && rm -rf %s"):format(shell.quote(bench.cache), shell.quote(unfinished)))
    make(unfinished)
    assert(os.rename(unfinished, path))
  end
  return path
end

-- The size of a file or directory, in bytes.
function bench.size(path)
  return tonumber(bench.run("du -sbL " .. shell.quote(path)):match("%d+"))
end

-- Runs a line once, dropping its output; returns {seconds, cpu, rss}, the last in bytes.
function bench.time(line)
  -- GNU time knows the peak memory, but only bash's prints milliseconds.
  local timed = ("TIMEFORMAT='%%3R %%3U %%3S'; time /usr/bin/time -f '\\n%%M' sh -c %s >/dev/null"):format(
    shell.quote(line)
  )
  local _, report = bench.run("LC_NUMERIC=C bash -c " .. shell.quote(timed))
  local kibibytes, wall, user, system = report:match("(%d+)\n(%S+) (%S+) (%S+)\n$")
  return { seconds = tonumber(wall), cpu = tonumber(user) + tonumber(system), rss = kibibytes * 1024 }
end

-- The lines take turns, so that a busy spell hits all of them. Each keeps its fastest run and its
-- highest memory; a slow one gets fewer runs.
local function race(entries)
  for run = 1, RUNS do
    for _, entry in ipairs(entries) do
      if run == 1 or entry.spent < SECONDS_PER_COMMAND then
        local took = bench.time(entry.line)
        entry.spent = (entry.spent or 0) + took.seconds
        entry.rss = math.max(entry.rss or 0, took.rss)
        if run == 1 or took.seconds < entry.seconds then
          entry.seconds, entry.cpu = took.seconds, took.cpu
        end
      end
    end
  end
end

local function peer_line(peer, input)
  if peer.env then
    local command = os.getenv(peer.env)
    return command and command .. " " .. shell.quote(input), "set " .. peer.env .. " to its command"
  elseif peer.needs and not bench.has(peer.needs) then
    return nil, "needs " .. peer.needs
  end
  return peer.line
end

function bench.verdict(met, target)
  return ("  (target %s: %s)"):format(target, met and "met" or "MISSED")
end

local function figures(entry)
  local layout = "  %-32s %8.3f s %8.3f s CPU %7.1f MB"
  return layout:format(entry.name, entry.seconds, entry.cpu, entry.rss / 1e6)
end

--[[ Times gcm against its peers and prints the figures. Returns them, gcm's first.
  title    what is measured
  input    the file or directory that all read
  gcm      gcm's shell line
  max_rss  gcm's memory target in MB (optional)
  peers    a list of {name, line, needs, target}: `needs` is a program that may be absent, `target`
           how many times faster gcm should be. With `env` instead of `line`, the command is in that
           environment variable and gets the input as its last argument.
When no peer can run, `cat` stands in. ]]
function bench.compare(row)
  local input = shell.quote(row.input)
  print(("%s (%.0f MB)"):format(row.title, bench.size(row.input) / 1e6))
  local ours = { name = "gcm", line = row.gcm }
  local entries = { ours }
  for _, peer in ipairs(row.peers or {}) do
    local line, why_not = peer_line(peer, row.input)
    if line then
      entries[#entries + 1] = { name = peer.name, line = line, target = peer.target }
    else
      print(("  %s is left out: %s"):format(peer.name, why_not))
    end
  end
  if #entries == 1 then
    entries[2] = { name = "cat", line = ("find -L %s -type f -exec cat {} +"):format(input) }
  end
  race(entries)

  print(
    figures(ours)
      .. (row.max_rss and bench.verdict(ours.rss <= row.max_rss * 1e6, row.max_rss .. " MB") or "")
  )
  for index = 2, #entries do
    local peer = entries[index]
    local ratio = peer.seconds / ours.seconds
    local target = peer.target and bench.verdict(ratio >= peer.target, peer.target .. "x") or ""
    print(("%s %7.2fx gcm's time%s"):format(figures(peer), ratio, target))
  end
  return entries
end

return bench

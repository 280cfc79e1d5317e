-- The harness's short ways to the parsers, inside an engine. Each gets the trace's path and walk.h's
-- function, and finds further files of the input in the current directory.
local Evaluation = require "gcm.engine.evaluation"
local FileInput = require "gcm.engine.file_input"
local Gctrace = require "gcm.record.runtimes.go.gctrace"
local Machine = require "gcm.counters.machine"
local cgroup = require "gcm.record.cgroup"
local counter_names = require "gcm.counters.names"
local failure = require "gcm.script.failure"
local proc = require "gcm.record.proc"
local recording = require "gcm.native.recording"
local runtime = require "gcm.engine"
local session = require "gcm.engine.session"
local settings = require "gcm.engine.settings"
local spelling = require "gcm.counters.spelling"

local direct = {}

local function ignore() end

local function content_of(path)
  local file <close> = io.open(path, "rb")
  return file and file:read("a") or ""
end

local function store(path, mode, content)
  local file <close> = assert(io.open(path, mode))
  file:write(content)
end

local function decode(trace, options, subscribe, grow)
  local input = FileInput.new { trace }
  input.follow = grow ~= nil
  local _ <close> = Evaluation.open(input, options)
  subscribe()
  recording.start()
  while recording.run() == "idle" do
    grow()
  end
  recording.finish()
end

function direct.every_event(trace, walk)
  decode(trace, { symfs = "root", jobs = 1 }, function()
    walk("*")
  end)
end

-- Sources skip what is not wanted, and may do that on a second thread.
function direct.some_events(trace, walk)
  decode(trace, { symfs = "root" }, function()
    walk("*.pause")
    walk("*t")
  end)
end

-- The file comes in thirds, as under `gcm watch`.
function direct.growing(trace, walk)
  local whole = content_of("input/trace")
  local step, written = #whole // 3 + 1, #whole // 3 + 1
  store("input/trace", "wb", whole:sub(1, step))
  decode(trace, { symfs = "root" }, function()
    walk("*")
  end, function()
    if written > #whole + step then
      recording.stop_following()
    end
    store("input/trace", "ab", whole:sub(written + 1, written + step))
    written = written + step
  end)
end

-- What `gcm compare` does.
function direct.compare()
  local results = { (require("gcm.result.result_file").read(content_of("input.json"))) }
  local comparison = results[1] and require("gcm.compare")(results, results, {})
  if comparison and comparison.changes[1] then
    for _, write in pairs(require "gcm.formats.comparison") do
      write(comparison, ignore, { base = results, new = results })
    end
  end
end

-- Lines of NAME VALUE, for a run of `pause`. Those that would read this machine are left out.
function direct.settings(trace)
  session.settings = settings.new()
  for name, value in content_of("input.settings"):gmatch("([^ \n]+) ?([^\n]*)") do
    if name ~= "symfs" and name ~= "counters" then
      runtime.configure(name, value)
    end
  end
  runtime.load("pause")
  runtime.read { trace }
  runtime.finish()
  require("gcm.engine.results").write("text", ignore)
end

-- A line of counters, then lines of PATH TEXT: what the machine has in its sysfs.
function direct.counters()
  local list, rest = content_of("input.counters"):match("([^\n]*)(.*)")
  local files, pmus = {}, {}
  for path, text in rest:gmatch("([^ \n]+) ([^\n]*)") do
    files[path], pmus[#pmus + 1] = text, path:match("^([^/]+)/type$")
  end
  local machine = Machine.new {
    read = function(path)
      return files[path:match("/devices/(.*)") or path:match("/events/(.*)") or path]
    end,
    list = function()
      return pmus
    end,
    encode = ignore,
    suggest = failure.suggest,
  }
  counter_names.parse({ list }, machine)
  spelling.describe(spelling.with_period(list, 1))
end

-- What the recorder reads: the text stands for each file of /proc and of a cgroup, and for the
-- standard error of a Go program.
function direct.recorder()
  local text = content_of("input.recorder"):sub(1, 4096)
  proc.read_file = function()
    return text
  end
  proc.status(1)
  proc.start_ticks(1)
  local own, top = cgroup.locate(text, text)
  for _, directory in ipairs(own and cgroup.limiting(own, top) or {}) do
    cgroup.read(directory)
  end
  local shown = {}
  local splitter = Gctrace.new(ignore, function(part)
    table.insert(shown, part)
  end, true)
  for at = 1, #text, 100 do
    splitter:feed(text:sub(at, at + 99), at << 32)
  end
  splitter:flush()
  assert(table.concat(shown) == text, "the program's own output has changed")
end

return direct

-- An engine for a command, and the flags that set it up.
local console = require "gcm.cli.console"
local core = require "gcm.core"
local files = require "gcm.native.files"
local flags = require "gcm.cli.flags"
local queries = require "gcm.host.queries"
local system = require "gcm.system"
local text = require "gcm.util.text"

local engines = {}

---Flags that gcm_configure takes under the same name.
local SETTINGS = {
  "by",
  "warmup",
  "iteration",
  "pid",
  "from",
  "to",
  "set",
  "budget",
  "jobs",
  "symfs",
  "table",
  "better",
  "rows",
  "charts",
  "label",
  "strict",
  "allow-loss",
}

---@param parser table
function engines.define_filters(parser)
  parser:option("--pid", "Count only these processes."):count("*"):argname("PID,...")
  parser:option("--from", "Start at 14:05:00, an ISO 8601 time, or 12.5s from the start."):argname("TIME")
  parser:option("--to", "Stop here."):argname("TIME")
end

---@param parser table
function engines.define_reading(parser)
  parser:flag("--join", "Read the traces as one recording, on one clock.")
  flags.define_iteration(parser)
  parser:option("--symfs", "Look for binaries below this directory."):argname("DIR")
  parser:option("--jobs", "Threads to use (default: as many as there are CPUs)."):argname("N")
end

---@param parser table
function engines.define_scripts(parser)
  parser:option("--set", "Set a parameter of the metrics."):count("*"):argname("[METRIC.]NAME=VALUE")
  parser:option("--time-limit", "Give up after this long, such as 30s."):argname("TIME")
  parser:option("--memory-limit", "Bound what scripts may hold, such as 256MiB."):argname("SIZE")
  parser:flag("--unrestricted", "Give scripts io, os and C modules.")
end

---An engine set up as the flags say, which Ctrl-C interrupts.
---@param args table
---@return gcm.Engine
function engines.new(args)
  local time_limit = flags.time("--time-limit", args.time_limit)
  local memory_limit = flags.size("--memory-limit", args.memory_limit)
  local engine = core.new {
    progress = not args.is_endless and console.progress() or nil,
    print = function(printed)
      console.clear_progress()
      io.stderr:write((printed:gsub("[^\n\t]+", text.printable)))
    end,
    time_limit = time_limit and time_limit / 1e9,
    exit_when_stuck = true,
    memory_limit = memory_limit and math.floor(memory_limit),
    unrestricted = args.unrestricted,
  }
  system.catch_interrupts(engine)
  for _, name in ipairs(SETTINGS) do
    local given = args[name:gsub("-", "_")]
    for _, value in ipairs(type(given) == "table" and given or { given }) do
      console.check(engine:configure(name, tostring(value)))
    end
  end
  if args.at then
    console.check(engine:configure("set", "stalls.at=" .. args.at))
  end
  return engine
end

---The last answer to a question.
---@param engine gcm.Engine
---@param question string
---@param arguments string[]
---@return any
function engines.ask(engine, question, arguments)
  return console.check(queries.ask(engine, question, arguments))
end

---Says so if a word between the metrics and a trace is neither, and so perhaps a misspelt metric.
---@param engine gcm.Engine
---@param others string[]
local function point_out_misspelling(engine, others)
  if others[2] and others[1]:find("^%l[%l-]*$") and not files.stat(others[1]) then
    local _, why = queries.ask(engine, "describe", { others[1] })
    console.complain(("warning: `%s` is taken for a trace: %s"):format(others[1], why))
  end
end

---Loads the leading words that end in .lua or name a metric.
---@param engine gcm.Engine
---@param words string[]
---@return string[] the others
function engines.load_metrics(engine, words)
  local known, count = {}, 0
  for _, name in ipairs(engines.ask(engine, "metrics", {})) do
    known[name] = true
  end
  -- The first word must be a metric, so the engine says what is wrong with one that is not.
  while words[count + 1] and (known[words[count + 1]] or words[count + 1]:find("%.lua$") or count == 0) do
    count = count + 1
    if count == 1 and not known[words[1]] and not words[1]:find("%.lua$") and files.stat(words[1]) then
      console.stop(
        console.USAGE,
        ("name a metric before the trace, as in `gcm run pause %s`, or use `gcm report`"):format(words[1])
      )
    end
    console.check(engine:load(words[count]))
  end
  local others = table.move(words, count + 1, #words, 1, {})
  point_out_misspelling(engine, others)
  return others
end

---@return integer? status that a shell gives a command which a signal ended
function engines.interrupted_status()
  local signal = system.caught_signal()
  return signal and 128 + signal
end

return engines

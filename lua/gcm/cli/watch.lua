-- Follows a growing log, and gives a result for each interval.
local Output = require "gcm.cli.output"
local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local files = require "gcm.native.files"
local flags = require "gcm.cli.flags"
local formats = require "gcm.formats"
local new_ticker = require "gcm.cli.ticker"
local recorder = require "gcm.cli.recorder"
local results = require "gcm.cli.results"
local start_recorder = require "gcm.cli.second_recorder"
local system = require "gcm.system"

local POLL_SECONDS = 0.05
-- Looking for a known line means reading the whole file again.
local SEARCH_SECONDS = 0.5

local watch = {
  examples = {
    "gcm watch pause gc.log",
    "gcm watch pause gc gc.log --every 1m --format json",
    "kubectl logs -f web-0 | gcm watch pause -",
    "gcm watch pause why -p 4711",
  },
}

---@param parser table
function watch.define(parser)
  parser:usage("Usage: gcm watch METRIC... FILE [FLAG]...\n       gcm watch METRIC... -p PID [FLAG]...")
  parser:argument("words", "Metrics, then the log to follow."):args("+"):argname("METRIC... FILE")
  parser:option("--every", "The length of an interval (default: 5s)."):argname("TIME")
  parser:option("--count", "Stop after this many results."):argname("N")
  parser:option("-p", "Record a running process and follow that."):target("process"):argname("PID")
  recorder.define(parser)
  results.define(parser)
  engines.define_scripts(parser)
end

---@param args table
---@return number seconds
---@return number count
local function pace_of(args)
  return flags.time("--every", args.every or "5s") / 1e9,
    flags.whole_number("--count", args.count, 1) or math.huge
end

---@alias gcm.Show fun(is_last: boolean)

---Each result replaces the file as a whole.
---@param engine gcm.Engine
---@param args table
---@return gcm.Show
local function show_in_file(engine, args)
  return function()
    local output <close> = Output.open(args.output)
    console.check(engine:write(args.format, output:writer()))
    output:commit()
  end
end

---@param engine gcm.Engine
---@param output gcm.Output
---@return gcm.Show
local function show_as_json_lines(engine, output)
  return function()
    local parts = {}
    console.check(engine:write("json", function(part)
      table.insert(parts, part)
    end))
    output:writer()(table.concat(parts):gsub("\n *", "") .. "\n")
    output:commit()
  end
end

---@param engine gcm.Engine
---@param output gcm.Output
---@return gcm.Show
local function show_as_rows(engine, output)
  local ticker = new_ticker(output:page(), output:terminal_width())
  return function(is_last)
    console.check(engine:walk(function(result)
      ticker(result, is_last)
    end))
    output:commit()
  end
end

---Checks the flags before anything is waited for.
---@param engine gcm.Engine
---@param args table
---@return gcm.Show
local function prepare(engine, args)
  local output <close> = results.prepare(engine, args)
  local format = formats.named(args.format).name
  if args.output and args.output ~= "-" then
    return show_in_file(engine, args)
  elseif format ~= "json" and format ~= "text" then
    console.stop(console.USAGE, ("watch prints text or json; for %s, name a file with -o"):format(format))
  end
  return (format == "json" and show_as_json_lines or show_as_rows)(engine, output)
end

---@param engine gcm.Engine
---@param trace string
---@param is_over fun(): boolean
---@return gcm.Growth
local function wait_for_start(engine, trace, is_over)
  local is_told = false
  while true do
    local was_over = is_over()
    local growth = console.check(engine:follow(trace))
    if growth ~= "waiting" then
      return growth
    elseif was_over then
      console.stop(console.BAD_INPUT, trace .. ": never held a log or trace that gcm knows")
    elseif not is_told then
      local what = files.stat(trace) and "hold a log or trace that gcm knows" or "appear"
      console.complain(("waiting for %s to %s; Ctrl-C stops"):format(trace, what))
      is_told = true
    end
    system.sleep(SEARCH_SECONDS)
  end
end

---Follows a trace until Ctrl-C, --count or its end.
---@param engine gcm.Engine with its metrics loaded
---@param args table
---@param trace string
---@param writer? gcm.SecondRecorder
---@return integer? status
local function follow(engine, args, trace, writer)
  local seconds, count = pace_of(args)
  local show, warned = prepare(engine, args), {}
  local function is_over()
    return writer ~= nil and writer.has_ended() or system.caught_signal() ~= nil
  end

  local growth, due = wait_for_start(engine, trace, is_over), system.seconds()
  due = args.process and due + seconds or due -- a process has no past to show first
  repeat
    while growth == "growing" and system.seconds() < due do
      system.sleep(math.min(POLL_SECONDS, due - system.seconds()))
      growth = console.check(engine:follow(not is_over() and trace or nil))
    end
    due, count = math.max(due + seconds, system.seconds() + seconds / 2), count - 1
    -- The last result takes in what still lags behind.
    while count == 0 and writer and growth == "growing" do
      writer.stop()
      growth = console.check(engine:follow(nil))
    end
    console.check(engine:finish())
    show(growth == "ended" or count == 0)
    for _, warning in ipairs(engines.ask(engine, "summary", {}).warnings) do
      console.warn { not warned[warning] and warning or nil }
      warned[warning] = true
    end
  until growth == "ended" or count == 0
  console.check(engine:status())
  return nil
end

---@param args table
---@return integer? status
function watch.run(args)
  local engine <close> = engines.new(args)
  local paths = engines.load_metrics(engine, args.words)
  if args.process then
    console.check(not paths[1], "follow a file or a process with -p, not both")
    pace_of(args)
    local scratch <close> = console.check(require("gcm.record.scratch").new())
    local beside <close> = start_recorder(engine, args, scratch.path)
    return (follow(engine, args, scratch.path, beside))
  end
  console.check(not recorder.is_asked_for(args), "the flags of recording need a process with -p")
  console.check(#paths == 1, "name one file to follow after the metrics, as in `gcm watch pause gc.log`")
  return follow(engine, args, paths[1])
end

return watch

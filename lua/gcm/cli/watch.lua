-- Follows a growing log or a running program, and gives a result for each interval.
local Flight = require "gcm.cli.watching.flight"
local Watch = require "gcm.cli.watching"
local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local recorder = require "gcm.cli.recorder"
local results = require "gcm.cli.results"
local watch_log = require "gcm.cli.watching.log"
local watch_program = require "gcm.cli.watching.program"

local watch = {
  takes_command = true,
  examples = {
    "gcm watch pause gc gc.log --every 1m --format json",
    "kubectl logs -f web-0 | gcm watch pause -",
    "gcm watch pause why -p 4711",
    "gcm watch stalls --name orders.jar --budget 'stall.max < 200ms' --save incidents",
  },
}

---@param parser table
function watch.define(parser)
  parser:usage(
    "Usage: gcm watch METRIC... FILE [FLAG]...\n"
      .. "       gcm watch METRIC... -p PID|--name NAME|--cgroup PATH [FLAG]...\n"
      .. "       gcm watch METRIC... [FLAG]... -- COMMAND [ARGUMENT]..."
  )
  parser:argument("words", "Metrics, then the log to follow."):args("+"):argname("METRIC... FILE")
  parser:option("--every", "The length of an interval (default: 5s)."):argname("TIME")
  parser:option("--count", "Stop after this many results."):argname("N")
  parser:option("-p", "Record a running process and follow that."):target("process"):argname("PID")
  parser:option("--name", "The same across restarts, by its name or one of its arguments."):argname("NAME")
  parser:option("--cgroup", "The same across restarts, by its cgroup."):argname("PATH")
  Flight.define(parser)
  recorder.define(parser)
  results.define(parser)
  engines.define_scripts(parser)
end

---@param args table
---@param paths string[]
local function check_target(args, paths)
  local count = 0
  for _ in pairs { args.process, args.name, args.cgroup, args.command } do
    count = count + 1
  end
  local has_limits = args.keep or args.save_size or args.save_count
  console.check(args.save or not has_limits, "--keep, --save-size and --save-count need --save DIR")
  if count > 0 then
    console.check(
      count == 1 and not paths[1],
      "follow one of these: a file, a process with -p, --name or --cgroup, or a command after `--`"
    )
    console.check(not args.command or args.command[1], "name a command after `--`")
  else
    console.check(not recorder.is_asked_for(args), "the flags of recording need a process with -p")
    console.check(#paths == 1, "name one file to follow after the metrics, as in `gcm watch pause gc.log`")
  end
end

---@param args table
---@return integer? status
function watch.run(args)
  args.is_endless = true -- so there is no progress to show
  local engine <close> = engines.new(args)
  local paths = engines.load_metrics(engine, args.words)
  check_target(args, paths)
  local watching <close> = Watch.new(engine, args, { table.unpack(args.words, 1, #args.words - #paths) })
  local status
  if paths[1] then
    watch_log(watching, paths[1])
  else
    status = watch_program(watching)
  end
  if not status then
    console.check(engine:status())
  end
  return status
end

return watch

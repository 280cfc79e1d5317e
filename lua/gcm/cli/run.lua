local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local recorder = require "gcm.cli.recorder"
local results = require "gcm.cli.results"
local traces = require "gcm.cli.traces"

---@type gcm.Command
return {
  takes_command = true,
  examples = {
    "gcm run pause trace.data",
    "gcm run metrics/pause.lua gc.log --by 1m --format csv",
    "gcm run gc alloc bench.nettrace --by iteration --warmup 3",
    "gcm run pause --each logs/ --budget 'pause.max < 200ms'",
    "gcm run pause why -- java -jar app.jar",
  },
  define = function(parser)
    parser:usage(
      "Usage: gcm run METRIC... TRACE... [FLAG]...\n       gcm run METRIC... [FLAG]... -- COMMAND..."
    )
    parser
      :argument("words", "Metrics (names, or scripts that end in .lua), then traces.")
      :args("+")
      :argname("METRIC... TRACE")
    traces.define(parser)
    recorder.define(parser)
  end,
  run = function(args)
    local engine <close> = engines.new(args)
    local paths = engines.load_metrics(engine, args.words)
    local output <close> = results.prepare(engine, args)
    if args.command then
      console.check(not paths[1] and not args.each[1], "give traces or a command after `--`, not both")
      return recorder.measure(engine, args, output)
    end
    console.check(not recorder.is_asked_for(args), "the flags of recording need a command after `--`")
    traces.read(engine, paths, args, output)
    return results.deliver(engine, args, output)
  end,
}

local engines = require "gcm.cli.engine"
local evaluate = require "gcm.cli.evaluate"
local recorder = require "gcm.cli.recorder"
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
    return evaluate(engine, engines.load_metrics(engine, args.words), args)
  end,
}

local engines = require "gcm.cli.engine"
local results = require "gcm.cli.results"
local traces = require "gcm.cli.traces"

---@type gcm.Command
return {
  examples = {
    "gcm run pause trace.data",
    "gcm run metrics/pause.lua gc.log --by 1m --format csv",
    "gcm run gc alloc bench.nettrace --by iteration --warmup 3",
    "gcm run pause --each logs/ --budget 'pause.max < 200ms'",
  },
  define = function(parser)
    parser:usage("Usage: gcm run METRIC... TRACE... [FLAG]...")
    parser
      :argument("words", "Metrics (names, or scripts that end in .lua), then traces.")
      :args("+")
      :argname("METRIC... TRACE")
    traces.define(parser)
  end,
  run = function(args)
    local engine <close> = engines.new(args)
    local paths = engines.load_metrics(engine, args.words)
    local output <close> = results.prepare(engine, args)
    traces.read(engine, paths, args)
    return results.deliver(engine, args, output)
  end,
}

local Output = require "gcm.cli.output"
local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local flags = require "gcm.cli.flags"

---@type gcm.Command
return {
  examples = {
    "gcm dump --event gc.pause trace.data",
    "gcm dump --event gc.pause --where 'duration > 10ms' --limit 5 gc.log",
    "gcm dump --event 'sched:*' --from 1s --to 2s perf.data",
    "gcm dump --format chrome trace.data -o perfetto.json",
  },
  define = function(parser)
    parser:usage("Usage: gcm dump [--event GLOB] TRACE... [FLAG]...")
    parser:argument("traces", "The files of one recording."):args("+"):argname("TRACE")
    parser:option("-e --event", "Only these types; * and ? match any text."):count("*"):argname("GLOB")
    parser
      :option("--where", "Only events that meet this, as in 'duration > 10ms'.")
      :count("*")
      :argname("CONDITION")
    parser:option("--limit", "Stop after this many events."):argname("N")
    parser
      :option("--format", "JSON lines (the default), or a trace for Perfetto.")
      :choices({ "jsonl", "chrome" })
    flags.define_output(parser)
    engines.define_filters(parser)
    engines.define_reading(parser)
  end,
  run = function(args)
    local engine <close> = engines.new(args)
    for _, condition in ipairs(args.where) do
      console.check(engine:configure("where", condition))
    end
    if args.limit then
      console.check(engine:configure("limit", args.limit))
    end
    local output <close> = Output.open(args.output, args.traces)
    local write, warnings = output:writer(), {}
    local arguments = { args.format or "jsonl", table.concat(args.event, "\n"), table.unpack(args.traces) }
    console.check(engine:query("dump", arguments, function(part)
      write(part.lines or "")
      warnings = part.warnings or warnings
    end))
    output:commit()
    console.warn(warnings)
    return engines.interrupted_status()
  end,
}

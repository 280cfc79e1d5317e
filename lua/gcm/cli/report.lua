local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local files = require "gcm.native.files"
local results = require "gcm.cli.results"
local tables = require "gcm.util.tables"
local traces = require "gcm.cli.traces"

---@type gcm.Command
return {
  examples = { "gcm report trace.data", "gcm report recording.jfr -o report.html" },
  define = function(parser)
    parser:usage("Usage: gcm report TRACE... [FLAG]...")
    parser:argument("traces", "Files or directories; - is standard input."):args("*"):argname("TRACE")
    parser:flag("--full", "Show every table in text, and not only the findings and main figures.")
    traces.define(parser)
  end,
  run = function(args)
    local engine <close> = engines.new(args)
    local first = args.traces[1]
    console.check(
      not tables.find(engines.ask(engine, "metrics", {}), first) or files.stat(first),
      ("report runs every metric; to choose, use `gcm run %s TRACE`"):format(first)
    )
    console.check(engine:configure("report"))
    console.check(engine:configure("full", tostring(args.full == true)))
    local output <close> = results.prepare(engine, args)
    traces.read(engine, args.traces, args, output)
    return results.deliver(engine, args, output)
  end,
}

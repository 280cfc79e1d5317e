-- The flags and the work that `gcm record`, `gcm run -- COMMAND` and `gcm watch -p` share.
local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local flags = require "gcm.cli.flags"
local formats = require "gcm.formats"
local results = require "gcm.cli.results"
local tables = require "gcm.util.tables"

local recorder = {}

---@param parser table
function recorder.define(parser)
  parser
    :option("-e --event", "Also record a counter, tracepoint, JFR or .NET event.")
    :count("*")
    :argname("EVENT,...")
  parser:flag("-g --stacks", "Record stacks: of CPU samples, and as root where threads block.")
  parser:flag("--own", "As root, keep to the recorded processes instead of tracing all CPUs.")
  parser
    :option("--duration", "End the recording, and a command, after this long, such as 30s.")
    :argname("TIME")
  parser
    :option("--runtime", "Turn on only these traces: jvm, dotnet, node, go, cpython, your own; or none.")
    :argname("NAME,...")
  parser:option("--pprof", "Trace a Go service through its net/http/pprof endpoint."):argname("URL")
end

---@param args table
---@return boolean
function recorder.is_asked_for(args)
  return (args.event[1] or args.stacks or args.own or args.duration or args.runtime or args.pprof) ~= nil
end

---The options of `record.run`, but for the output and the target.
---@param args table
---@param engine gcm.Engine? whose metrics say what else is needed
---@return gcm.RecordOptions
function recorder.options(args, engine)
  local needs = engine and engines.ask(engine, "needs", {}) or {}
  local options = {
    output = "",
    events = tables.append(tables.copy(args.event), needs.events),
    stacks = args.stacks or needs.stacks or nil,
    own = args.own,
    runtimes = args.runtime,
    own_runtimes = needs.runtimes,
    pprof = args.pprof,
    say = console.complain,
  }
  if args.duration then
    local with_unit = args.duration:find("^[%d.]+$") and args.duration .. "s" or args.duration
    options.duration = math.ceil(assert(flags.time("--duration", with_unit)))
  end
  return options
end

---Records a command for the engine's metrics and writes their result, also if the command fails.
---@param engine gcm.Engine
---@param args table
---@param output gcm.Output
---@return integer? status
function recorder.measure(engine, args, output)
  local options = recorder.options(args, engine)
  local scratch <close> = console.check(require("gcm.record.scratch").new())
  options.output = scratch.path
  options.command = args.command
  -- A result for programs must be alone on standard output.
  options.divert = not args.output and formats.named(args.format).name ~= "text"
  local recorded = console.check(require("gcm.record").run(options))
  console.check(
    not recorded.failure,
    recorded.failure,
    recorded.files and console.BAD_INPUT or console.COMMAND_FAILED
  )
  local done, outcome = pcall(function()
    console.check(engine:read({ scratch.path }))
    return results.deliver(engine, args, output)
  end)
  ---@cast outcome any
  if recorded.status == 0 then
    return not done and error(outcome, 0) or outcome
  elseif not done then
    console.complain(type(outcome) == "table" and outcome.message or tostring(outcome))
  end
  local how = recorded.signal and "was ended by signal " .. recorded.signal
    or "exited with status " .. recorded.status
  console.complain(("%s %s"):format(args.command[1], how))
  return console.COMMAND_FAILED
end

return recorder

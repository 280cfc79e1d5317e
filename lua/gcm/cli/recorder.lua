-- The flags and the work that `gcm record`, `gcm run -- COMMAND` and `gcm watch -p` share.
local console = require "gcm.cli.console"
local flags = require "gcm.cli.flags"
local formats = require "gcm.formats"
local queries = require "gcm.host.queries"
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
    :option("--runtime", "Turn on only these traces: jvm, dotnet, node, go, cpython; or none.")
    :argname("NAME,...")
end

---@param args table
---@return boolean
function recorder.is_asked_for(args)
  return (args.event[1] or args.stacks or args.own or args.duration or args.runtime) ~= nil
end

---The arguments of `queries.record`, but for the output and the target.
---@param args table
---@param engine gcm.Engine? whose metrics say what else is needed
---@return string[]
function recorder.words(args, engine)
  local words = {}
  for i, event in ipairs(args.event) do
    words[i] = "event=" .. event
  end
  tables.append(words, engine and console.check(queries.needs(engine)))
  if args.stacks then
    table.insert(words, "stacks")
  end
  if args.own then
    table.insert(words, "own")
  end
  if args.duration then
    local with_unit = args.duration:find("^[%d.]+$") and args.duration .. "s" or args.duration
    table.insert(words, ("duration=%d"):format(math.ceil(assert(flags.time("--duration", with_unit)))))
  end
  if args.runtime then
    table.insert(words, "runtime=" .. args.runtime)
  end
  return words
end

---Records a command for the engine's metrics and writes their result, also if the command fails.
---@param engine gcm.Engine
---@param args table
---@param output gcm.Output
---@return integer? status
function recorder.measure(engine, args, output)
  local words = recorder.words(args, engine)
  local scratch <close> = console.check(queries.scratch())
  table.insert(words, "output=" .. scratch.path)
  -- A result for programs must be alone on standard output.
  if not args.output and formats.named(args.format).name ~= "text" then
    table.insert(words, "divert")
  end
  local recorded = console.check(queries.record(words, args.command, console.complain))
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

-- What `gcm run` and `gcm eval` do once their metrics are loaded.
local console = require "gcm.cli.console"
local recorder = require "gcm.cli.recorder"
local results = require "gcm.cli.results"
local traces = require "gcm.cli.traces"

---@param engine gcm.Engine
---@param paths string[] of traces
---@param args table
---@return integer? status
return function(engine, paths, args)
  local output <close> = results.prepare(engine, args)
  if args.command then
    console.check(not paths[1] and not args.each[1], "give traces or a command after `--`, not both")
    return recorder.measure(engine, args, output)
  end
  console.check(not recorder.is_asked_for(args), "the flags of recording need a command after `--`")
  traces.read(engine, paths, args, output)
  return results.deliver(engine, args, output)
end

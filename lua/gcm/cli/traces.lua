-- The traces of `gcm run` and `gcm report`, and how they are divided.
local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local results = require "gcm.cli.results"
local tables = require "gcm.util.tables"
local traces_in = require "gcm.cli.traces_in"

local traces = {}

---@param parser table
function traces.define(parser)
  parser:option("--by", "Also a result per process, iteration or window, as in process,1s."):argname("SCOPE")
  parser:option("--warmup", "Leave the first N iterations or runs out of the summary."):argname("N")
  engines.define_filters(parser)
  parser:option("--at", "What `stalls` says of this time, such as 14:05:00."):argname("TIME")
  parser:option("--each", "Read each entry of a directory as a run of its own."):count("*"):argname("DIR")
  engines.define_reading(parser)
  engines.define_scripts(parser)
  results.define(parser)
end

---@param engine gcm.Engine
---@param paths string[]
---@param args table
---@param output gcm.Output
function traces.read(engine, paths, args, output)
  for _, directory in ipairs(args.each) do
    tables.append(paths, traces_in(directory))
  end
  if not paths[1] then
    console.stop(console.USAGE, "name a trace to read; `-` is standard input")
  end
  output:spare(paths)
  if args.join or (#paths == 1 and not args.each[1]) then
    console.check(engine:read(paths))
  else
    console.check(engine:read_each(paths))
  end
end

return traces

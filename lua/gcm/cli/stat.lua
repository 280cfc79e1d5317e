local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local flags = require "gcm.cli.flags"
local results = require "gcm.cli.results"

---Runs the command until it fails or gcm is interrupted.
---@param engine gcm.Engine
---@param command string[]
---@param times integer
---@param ops integer
---@return string? failure of the command
local function repeat_command(engine, command, times, ops)
  for _ = 1, times do
    local done, message, status = engine:count(command, ops)
    console.check(done or status == console.COMMAND_FAILED, message, status)
    if not done or engines.interrupted_status() then
      return message
    end
  end
end

---@param engine gcm.Engine
---@param args table
---@param runs integer
local function configure(engine, args, runs)
  for _, metric in ipairs({ "duration", "counters", "memory", table.unpack(args.metrics) }) do
    console.check(engine:load(metric))
  end
  for _, list in ipairs(args.event) do
    console.check(engine:configure("counters", list))
  end
  -- For people, the scope of a single run would only repeat the total.
  if runs > 1 or args.format ~= "text" then
    console.check(engine:configure("by", "iteration"))
  end
  if args.format ~= "text" and not args.output then
    console.check(engine:configure("command-to-stderr", "yes"))
  end
  if args.name then
    console.check(engine:configure("name", args.name))
  end
end

---@type gcm.Command
return {
  takes_command = true,
  examples = {
    "gcm stat -- ./server --self-test",
    "gcm stat -r 10 --ops 1000 -e instructions,miss -- ./bench",
    "gcm stat -r 10 -o base.json --budget 'memory.working_set.peak < 200MiB' -- ./bench",
  },
  define = function(parser)
    parser:usage("Usage: gcm stat [METRIC]... [FLAG]... -- COMMAND [ARGUMENT]...")
    parser:argument("metrics", "Further metrics to evaluate on the counts."):args("*"):argname("METRIC")
    parser:option("-e --event", "Count these; `gcm doctor` lists them."):count("*"):argname("COUNTER,...")
    parser:option("-r --repeat", "Run the command this many times."):target("runs"):argname("N")
    parser:option("--warmup", "Run it this many times first, unmeasured."):target("warm_runs"):argname("N")
    parser:option("--ops", "The operations that one run performs, for values per operation."):argname("N")
    parser:option("--name", "What the result calls a run (default: the program's name)."):argname("NAME")
    results.define(parser)
    engines.define_scripts(parser)
  end,
  run = function(args)
    if not (args.command and args.command[1]) then
      console.stop(console.USAGE, "give the command after --, as in `gcm stat -- sleep 1`")
    end
    local runs, ops =
      flags.whole_number("--repeat", args.runs, 1) or 1, flags.whole_number("--ops", args.ops, 1) or 0
    local warm_runs = flags.whole_number("--warmup", args.warm_runs, 0) or 0
    local engine <close> = engines.new(args)
    local output <close> = results.prepare(engine, args)
    configure(engine, args, runs)

    local failure = repeat_command(engine, args.command, warm_runs, ops)
    if failure or engines.interrupted_status() then
      console.stop(engines.interrupted_status() or console.COMMAND_FAILED, failure)
    elseif warm_runs > 0 then
      -- Finishing drops the warm-up from the total.
      console.check(engine:finish())
    end
    failure = repeat_command(engine, args.command, runs, ops)
    if not failure or engines.interrupted_status() then
      return results.deliver(engine, args, output)
    end
    -- The counts so far are shown if there are any, but the command's failure is what matters.
    pcall(results.deliver, engine, args, output)
    console.stop(console.COMMAND_FAILED, failure)
  end,
}

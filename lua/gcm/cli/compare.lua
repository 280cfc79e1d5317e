local Output = require "gcm.cli.output"
local compare = require "gcm.compare"
local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local files = require "gcm.native.files"
local flags = require "gcm.cli.flags"
local formats = require "gcm.formats"
local result_file = require "gcm.result.result_file"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"
local traces_in = require "gcm.cli.traces_in"
local windows = require "gcm.compare.windows"
local words = require "gcm.compare.words"
local writers = require "gcm.formats.comparison"

local REGRESSION = 1
local HEAD_SIZE = 4096

-- What two GC logs are compared by, unless metrics or values are named: all that a collector can cost.
local COLLECTOR_VALUES = {
  "pause.share",
  "pause.max",
  "gc.allocation_stalls",
  "gc.delay.max",
  "gc.full.count",
  "gc.concurrent",
  "gc.cpu_time",
  "alloc.rate",
  "heap.live.p50",
}
-- Smaller differences than these come from the machine. A concurrent cycle also lasts longer whenever
-- the CPUs are busy.
local COLLECTOR_LEAST = {
  ["pause.share"] = 0.005,
  ["pause.max"] = 1e6,
  ["gc.delay.max"] = 1e6,
  ["gc.cpu_time.share"] = 0.01,
  ["gc.concurrent.share"] = 0.05,
}
-- A larger heap may be the very change, and less allocation may mean less work.
local COLLECTOR_CONTEXT = { "alloc.rate", "heap.live.p50" }

---@param path string
---@return "result"|"state"|nil kind nil for a trace
---@return string content
local function read_if_saved(path)
  local file <close> = files.stat(path) == "file" and io.open(path, "rb") or nil
  local head = file and file:read(HEAD_SIZE) or ""
  local content = file and result_file.may_start(head) and text.of_file(head .. file:read("a")) or ""
  return result_file.kind(content), content
end

---Saved results are taken as they are; traces and states are totalled into one more.
---@param engine gcm.Engine
---@param side string
---@param each? boolean
---@return gcm.Result[]
local function read_side(engine, side, each)
  local results, traces, has_state = {}, {}, false
  for _, path in ipairs(each and traces_in(side) or { side }) do
    local kind, content = read_if_saved(path)
    if kind == "result" then
      local result, why = result_file.read(content)
      console.check(result, ("%s: %s"):format(path, why), console.BAD_INPUT)
      table.insert(results, result)
    elseif kind == "state" then
      console.check(engine:merge(path, content))
      has_state = true
    else
      table.insert(traces, path)
    end
  end
  if traces[1] then
    console.check((each and engine.read_each or engine.read)(engine, traces))
  end
  if traces[1] or has_state then
    console.check(engine:finish())
    console.check(engine:walk(function(result)
      table.insert(results, result)
    end))
  end
  return results
end

---@param comparison gcm.Comparison
---@param strict? boolean
local function conclude(comparison, strict)
  console.warn(comparison.warnings)
  local lines = words.regressions(comparison)
  console.check(not lines[1], table.concat(lines, "\n     "), REGRESSION)
  console.check(
    not (strict and comparison.warnings[1]),
    "--strict does not accept these warnings",
    console.BAD_INPUT
  )
end

---@param parser table
local function define(parser)
  parser:usage("Usage: gcm compare [METRIC]... BASE NEW [FLAG]...")
  parser
    :argument("words", "BASE and NEW are traces, or saved results or states. With no metric, all that fit.")
    :args("2+")
  parser:flag("--each", "BASE and NEW are directories with a trace or a result per run.")
  parser
    :option("--by", "Take each iteration as a sample, or each window of this length.")
    :argname("iteration|TIME")
  parser:option("--warmup", "Leave out the first N iterations, runs or windows."):argname("N")
  parser:option("--value", "Compare only these values."):count("*"):argname("GLOB")
  parser
    :option("--threshold", "The smallest change that counts (default: 10%; by windows, 25%).")
    :argname("SHARE")
  parser:option("--alpha", "The accepted chance of a false alarm (default: 0.05)."):argname("SHARE")
  parser:flag("--strict", "Exit with status 3 on too few runs, a missing value or a lossy trace.")
  parser:option("--format", table.concat(tables.sorted_keys(writers), ", ") .. "."):argname("NAME")
  flags.define_output(parser)
  engines.define_filters(parser)
  flags.define_iteration(parser)
  engines.define_scripts(parser)
end

---@param args table
---@param sides string[]
---@return boolean
local function is_one_trace_a_side(args, sides)
  return not (args.each or args.by == "iteration" or read_if_saved(sides[1]) or read_if_saved(sides[2]))
end

---A first reading finds out how long the traces are. A pipe cannot be read twice.
---@param args table
---@param sides string[]
---@return string? width of the windows, as --by takes it
local function choose_windows(args, sides)
  local own_args = tables.copy(args)
  own_args.set = args.words[1] and args.set or nil
  local engine <close> = engines.new(own_args)
  for _, metric in ipairs(args.words[1] and args.words or { "pause" }) do
    console.check(engine:load(metric))
  end
  local totals = {}
  for index, side in ipairs(sides) do
    local kind = files.stat(side)
    if kind ~= "file" and kind ~= "directory" or engines.interrupted_status() then
      return nil
    end
    totals[index] = read_side(engine, side)[1].results[1]
  end
  local width = windows.width_for(totals[1], totals[2])
  return width and width .. "ns"
end

---@param args table
---@param options gcm.CompareOptions
---@param base gcm.Result
local function choose_values(args, options, base)
  local values = base.results[1].values
  if not (args.words[1] or args.value[1]) and values["gc.delay.count"] then
    options.values, options.context = tables.copy(COLLECTOR_VALUES), COLLECTOR_CONTEXT
    options.least = not args.threshold and COLLECTOR_LEAST or nil
    -- The stalls of a mere log are its pauses over again.
    if values["stall.cpu_wait"] then
      table.insert(options.values, "stall.total")
    end
  end
end

---@param args table
---@return integer? status
local function run(args)
  local format = args.format or formats.for_path(args.output)
  local known = table.concat(tables.sorted_keys(writers), ", ")
  console.check(writers[format], ("a comparison has no format `%s`; there are: %s"):format(format, known))
  ---@type gcm.CompareOptions
  local options = {
    values = args.value,
    threshold = flags.share("--threshold", args.threshold),
    alpha = flags.share("--alpha", args.alpha),
    warmup = math.tointeger(tonumber(args.warmup or "")),
  }
  options.new_name = table.remove(args.words)
  options.base_name = table.remove(args.words)
  local sides = { options.base_name, options.new_name }
  if args.by ~= "iteration" then
    flags.time("--by", args.by)
    console.check(not (args.by and args.each), "with --each the runs are the samples, so --by takes no time")
  end
  local output <close> = Output.open(args.output, sides)
  options.rates = is_one_trace_a_side(args, sides)
  args.by = args.by or options.rates and choose_windows(args, sides) or nil

  local engine <close> = engines.new(args)
  console.check(engine:configure("report"))
  console.check(engine:configure("charts", tostring(format == "html")))
  for _, metric in ipairs(args.words) do
    console.check(engine:load(metric))
  end
  local base = not engines.interrupted_status() and read_side(engine, sides[1], args.each)
  local new = not engines.interrupted_status() and read_side(engine, sides[2], args.each)
  if not (base and new) or engines.interrupted_status() then
    return engines.interrupted_status()
  end
  options.rates = options.rates and base[1].results[1].wall ~= nil and new[1].results[1].wall ~= nil
  if options.rates then
    choose_values(args, options, base[1])
  end
  local comparison = compare(base, new, options)
  local has_common_value = tables.any(comparison.changes, function(change)
    return change.new
  end)
  local nothing_in_common = "%s and %s have no value in common to compare"
  console.check(has_common_value, nothing_in_common:format(sides[1], sides[2]), console.BAD_INPUT)
  local context = { color = output:has_color(), width = output:terminal_width(), base = base, new = new }
  writers[format](comparison, output:writer(), context)
  output:commit()
  conclude(comparison, args.strict)
end

---@type gcm.Command
return {
  examples = {
    "gcm compare before.log after.log",
    "gcm compare base.json new.json --threshold 5%",
    "gcm compare pause alloc --each base/ new/",
    "gcm compare base.nettrace new.nettrace --by iteration --warmup 3 -o comparison.md",
  },
  define = define,
  run = run,
}

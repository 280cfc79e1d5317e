-- The flags that shape a result, and writing it.
local Output = require "gcm.cli.output"
local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local flags = require "gcm.cli.flags"
local formats = require "gcm.formats"
local text = require "gcm.util.text"

local results = {}

---@param parser table
function results.define(parser)
  parser:option("--format", formats.names() .. " (default: by the ending of -o, else text)."):argname("NAME")
  flags.define_output(parser)
  parser:option("--rows", "Show this many rows of each table in text."):argname("N")
  parser:option("--table", "Write this table as CSV or JSON lines, instead of the values."):argname("NAME")
  parser:flag("--charts", "Keep what the HTML report draws, in a state or JSON result.")
  parser:option("--label", "Give every series of OpenMetrics this label."):count("*"):argname("NAME=VALUE")
  parser:option("--better", "The values that github-benchmark gets (default: lower)."):argname("lower|higher")
  parser:option("--budget", "Fail unless it holds, as in 'pause.p99 < 10ms'."):count("*"):argname("BUDGET")
  parser:option("--budget-file", "Budgets, one per line; # starts a comment."):count("*"):argname("FILE")
  parser:flag("--allow-loss", "Let budgets pass on a cut or lossy trace.")
  parser:flag("--strict", "Exit with status 3 on a cut or lossy trace.")
end

---@param engine gcm.Engine
---@param path string
local function read_budgets(engine, path)
  local file <close>, why = io.open(path, "rb")
  local source = file and file:read("a")
    or console.stop(console.USAGE, why or path .. ": cannot read budgets from it")
  local number, found = 0, false
  for line in (text.of_file(source):gsub("\r\n?", "\n") .. "\n"):gmatch("(.-)\n") do
    number, line = number + 1, line:gsub("#.*", "")
    if line:find("%S") then
      local done, message = engine:configure("budget", line)
      console.check(done, ("%s:%d: %s"):format(path, number, message))
      found = true
    end
  end
  console.check(found, path .. ": holds no budget")
end

---Checks the flags and opens the output before any long work. Close it, whatever happens.
---@param engine gcm.Engine
---@param args table
---@return gcm.Output
function results.prepare(engine, args)
  args.format = args.format or formats.for_path(args.output)
  local format = console.check(formats.named(args.format))
  if args.format == "html" then
    console.check(engine:configure("charts"))
  end
  if format.brief then
    console.check(engine:configure("brief"))
  end
  for _, path in ipairs(args.budget_file or {}) do
    read_budgets(engine, path)
  end
  local output = Output.open(args.output)
  local width = output:terminal_width()
  if width then
    console.check(not format.binary, ("%s is binary; name a file with -o"):format(args.format))
    console.check(engine:configure("width", tostring(width)))
    console.check(engine:configure("color", tostring(output:has_color())))
  end
  return output
end

---Totals the runs, writes the result and says what is wrong with it.
---@param engine gcm.Engine
---@param args table
---@param output gcm.Output
---@return integer? status
function results.deliver(engine, args, output)
  console.check(engine:finish())
  local summary = engines.ask(engine, "summary", {})
  -- For people, the complaint says all that a page of missing values would.
  if summary.has_values or formats.named(args.format).name ~= "text" then
    console.check(engine:write(args.format, output:writer()))
    output:commit()
  end
  console.warn(summary.warnings)
  console.check(engine:status())
  return engines.interrupted_status()
end

return results

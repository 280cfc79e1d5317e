-- The command line: finds the command, parses its arguments and turns failures into statuses.
local console = require "gcm.cli.console"
local tables = require "gcm.util.tables"

---Each is lua/gcm/cli/NAME.lua.
---@class gcm.Command
---@field define fun(parser: table) adds its arguments to an argparse parser
---@field run fun(args: table): integer? status; `args.command` has the words after `--`
---@field examples? string[]
---@field takes_command? boolean

local COMMANDS = {
  { "run", "evaluate metrics on traces" },
  { "eval", "evaluate a metric that is written on the command line" },
  { "report", "run every metric that fits a trace" },
  { "compare", "compare two traces or results, and fail on a regression" },
  { "merge", "total results that were saved with --format state" },
  { "watch", "follow a growing log or a process, with a result per interval" },
  { "record", "record a command or a running process" },
  { "events", "list a trace's event types, counts and fields" },
  { "dump", "print a trace's events as JSON lines" },
  { "stat", "count what a command does: counters, time and memory" },
  { "serve", "check the budgets of tests for a test framework's plugin" },
  { "doctor", "say what this machine can count and trace, and how to get the rest" },
  { "list", "list the metrics, or describe some" },
  { "new", "start a metric script and its spec" },
}

local EXAMPLES = [[
Examples:
   gcm record -o trace.data -- java -jar app.jar
   gcm run pause why trace.data
   gcm run pause gc.log --budget 'pause.p99 < 10ms'
   gcm report trace.data -o report.html

`gcm COMMAND --help` has each command's flags.
Exit status: 0 done; 1 a budget or comparison failed; 2 wrong usage or a script error;
3 the input is unreadable or has nothing that the metrics need; 4 the measured command failed.
]]

---@return string
local function overview()
  local lines =
    { "Usage: gcm COMMAND [ARGUMENT]...\n\nGC, scheduler and counter metrics from traces.\n\nCommands:" }
  for _, command in ipairs(COMMANDS) do
    table.insert(lines, ("   %-11s %s"):format(command[1], command[2]))
  end
  return table.concat(lines, "\n") .. "\n\n" .. EXAMPLES
end

---@param name string
---@return table parser
---@return gcm.Command
local function parser_of(name)
  for _, listed in ipairs(COMMANDS) do
    if listed[1] == name then
      local command = require("gcm.cli." .. name)
      local parser = require("argparse")("gcm " .. name, listed[2]:gsub("^%l", string.upper) .. ".")
      parser:help_max_width(100):usage_max_width(100):help_description_margin(28):add_help(false)
      command.define(parser)
      parser:flag("-h --help", "Show this help.")
      parser:epilog(command.examples and "Examples:\n   " .. table.concat(command.examples, "\n   "))
      return parser, command
    end
  end
  error({
    status = console.USAGE,
    message = ("there is no command `%s`; try `gcm run METRIC TRACE`, or `gcm --help`"):format(name),
  })
end

---argparse gives `-o FILE,` a line of its own, and calls arguments by their names in the code.
---@param parser table
---@return string
local function help_of(parser)
  local help = parser
    :get_help()
    :gsub("\n +(%-%a) [%u,.]+, +([^\n]*)\n   (%-%-[^\n]*)", function(short, words, long)
      local flags, rest = (long .. "  "):match("^(.-)  +(.-) *$")
      return ("\n   %-24s %s"):format(short .. ", " .. flags, words)
        .. (rest ~= "" and "\n" .. (" "):rep(28) .. rest or "")
    end)
  return help:gsub("\nArguments:\n   %S+ +", "\n") .. "\n"
end

---@param arguments string[]
---@return integer?
local function dispatch(arguments)
  local name = table.remove(arguments, 1)
  if name == "help" and arguments[1] then
    name, arguments = arguments[1], { "--help" }
  end
  if not name then
    io.stderr:write(overview())
    return console.USAGE
  elseif name == "--help" or name == "-h" or name == "help" then
    console.stop(0, nil, overview())
  elseif name == "--version" or name == "-V" then
    console.stop(0, nil, "gcm " .. require("gcm.core").version .. "\n")
  end
  local parser, command = parser_of(name)
  local words
  local dashes = command.takes_command and tables.find(arguments, "--")
  if dashes then
    words = { table.unpack(arguments, dashes + 1) }
    arguments = { table.unpack(arguments, 1, dashes - 1) }
  end
  for _, argument in ipairs(arguments) do
    if argument == "-h" or argument == "--help" then
      console.stop(0, nil, help_of(parser))
    end
  end
  local parsed, args = parser:pparse(arguments)
  if not parsed then
    local why = args:find("argument '") and "wrong number of arguments" or args
    console.stop(console.USAGE, ("%s\n%s\n`gcm %s --help` tells more."):format(why, parser:get_usage(), name))
  end
  args.command = words
  return command.run(args)
end

---@param arguments string[]
---@return integer status
return function(arguments)
  local done, outcome = xpcall(dispatch, function(problem)
    return type(problem) == "table" and problem
      or { status = console.USAGE, message = debug.traceback(problem) }
  end, arguments)
  if done then
    return outcome or 0
  end
  ---@cast outcome any
  if outcome.output then
    local written, why = io.stdout:write(outcome.output)
    if written then
      written, why = io.stdout:flush()
    end
    if not written then
      console.complain("cannot write standard output: " .. why)
      return console.BAD_INPUT
    end
  end
  if outcome.message then
    console.complain(outcome.message)
  end
  return outcome.status
end

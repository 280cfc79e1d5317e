local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local results = require "gcm.cli.results"
local text = require "gcm.util.text"

---@param path string
---@return string
local function read(path)
  local file <close>, why = io.open(path == "-" and "/dev/stdin" or path, "rb")
  return console.check(
    file and file:read("a"),
    why or path .. ": cannot read it as a file",
    console.BAD_INPUT
  )
end

---@type gcm.Command
return {
  examples = { "gcm run pause --each monday/ -o monday.state", "gcm merge monday.state tuesday.state" },
  define = function(parser)
    parser:usage("Usage: gcm merge STATE... [FLAG]...")
    parser
      :argument("states", "Files written with --format state; - is standard input.")
      :args("+")
      :argname("STATE")
    results.define(parser)
  end,
  run = function(args)
    local engine <close> = engines.new(args)
    local output <close> = results.prepare(engine, args)
    for _, path in ipairs(args.states) do
      console.check(engine:merge(path, text.of_file(read(path))))
    end
    return results.deliver(engine, args, output)
  end,
}

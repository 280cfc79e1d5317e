local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local evaluate = require "gcm.cli.evaluate"
local files = require "gcm.native.files"
local recorder = require "gcm.cli.recorder"
local traces = require "gcm.cli.traces"

-- The code starts on the first line, so that errors give its own line numbers.
local SCRIPT =
  'local gcm = require "gcm" return gcm.metric("eval", "From the command line", function(m) %s\nend)'

---@param code string
local function check_syntax(code)
  local compiles, why = load(code, "=eval", "t")
  if not compiles and files.stat(code) then
    why = ("%s is a file; give the code first, or run a script with `gcm run`"):format(code)
  end
  console.check(compiles, why)
end

---@type gcm.Command
return {
  takes_command = true,
  examples = {
    [[gcm eval 'm:histogram("pause", "ns", {by="name"}):observe("gc.pause", "duration")' gc.log]],
    [[gcm eval 'm:on("gc.pause", {duration={">", "10ms"}}, print)' trace.data]],
  },
  define = function(parser)
    parser:usage("Usage: gcm eval CODE TRACE... [FLAG]...\n       gcm eval CODE [FLAG]... -- COMMAND...")
    parser
      :argument("words", "CODE is the body of a metric's function, with `m` and `gcm` in scope.")
      :args("+")
      :argname("CODE TRACE")
    traces.define(parser)
    recorder.define(parser)
  end,
  run = function(args)
    local code = table.remove(args.words, 1)
    check_syntax(code)
    local engine <close> = engines.new(args)
    console.check(engine:load("eval", SCRIPT:format(code)))
    return evaluate(engine, args.words, args)
  end,
}

local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local flags = require "gcm.cli.flags"
local recorder = require "gcm.cli.recorder"
local units = require "gcm.util.units"

local SHOWN_FILES = 6

---@param path string
---@param recorded gcm.Recorded
local function summarise(path, recorded)
  local files, traced = assert(recorded.files), recorded.has_traces
  local listed = table.concat(files, ", ", 1, math.min(#files, SHOWN_FILES))
    .. (files[SHOWN_FILES + 1] and ", ..." or "")
  local advice = traced and "try `gcm run pause why %s`" or "no runtime wrote a GC trace; try `gcm report %s`"
  console.complain(
    ("recorded %s in %s (%s); %s"):format(
      units.format(recorded.bytes, "bytes"),
      path,
      listed,
      advice:format(path)
    )
  )
  local user = os.getenv("SUDO_USER")
  if user and os.getenv("USER") == "root" and user ~= "root" then
    console.complain(("only root can read it; `sudo chown -R %s %s` makes it yours"):format(user, path))
  end
end

---@type gcm.Command
return {
  takes_command = true,
  examples = {
    "gcm record -- java -jar app.jar",
    "gcm record -o stall.data -p 4711 --duration 30s",
    "gcm record --for alloc -g -- dotnet app.dll",
    "gcm record -e cycles,instructions -- ./run-tests.sh",
  },
  define = function(parser)
    parser:usage("Usage: gcm record [FLAG]... -- COMMAND [ARGUMENT]...\n       gcm record [FLAG]... -p PID")
    parser:option("-o --output", "The directory to record to.", "trace.data"):argname("DIR")
    parser:flag("-f --force", "Replace an earlier recording there.")
    parser:option("-p --pid", "Record a running process, until Ctrl-C or --duration."):argname("PID")
    parser
      :option("--for", "Record what this metric needs; by default, what `stalls` needs and is cheap.")
      :count("*")
      :argname("METRIC,...")
    parser:option("--set", "Set a parameter of those metrics."):count("*"):argname("[METRIC.]NAME=VALUE")
    recorder.define(parser)
    -- `gcm watch -p` sets this for the recorder that it starts.
    parser:option("--followed"):hidden(true)
    parser:argument("words"):args("*"):hidden(true)
  end,
  run = function(args)
    if args.words[1] then
      console.stop(
        console.USAGE,
        ("put `--` before the command, as in `gcm record -- %s`"):format(args.words[1])
      )
    end
    local has_scripts = args["for"][1] or (os.getenv("GCM_PATH") or "") ~= ""
    local engine <close> = has_scripts and engines.new({ set = args.set }) or nil
    for metric in table.concat(args["for"], ","):gmatch("[^,]+") do
      console.check(assert(engine):load(metric))
    end
    local options = recorder.options(args, engine)
    options.output = args.output
    options.force = args.force
    options.general = not args["for"][1]
    options.command = args.command
    options.pid = args.pid and math.tointeger(tonumber(flags.pid(args.pid)))
    options.followed = args.followed
    local recorded = console.check(require("gcm.record").run(options))
    if recorded.failure then
      console.stop(recorded.status ~= 0 and recorded.status or console.BAD_INPUT, recorded.failure)
    end
    if not args.followed then
      summarise(args.output, recorded)
    end
    return recorded.status
  end,
}

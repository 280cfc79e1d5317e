-- The flags and the work that `gcm record`, `gcm run -- COMMAND` and `gcm watch -p` share.
local console = require "gcm.cli.console"
local core = require "gcm.core"
local engines = require "gcm.cli.engine"
local formats = require "gcm.formats"
local results = require "gcm.cli.results"
local system = require "gcm.system"
local tables = require "gcm.tables"
local units = require "gcm.units"

local recorder = {}

local COMMAND_FAILED = 4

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

---@param given string
---@return string
local function duration_of(given)
  local ns, unit = units.parse(given:find("^[%d.]+$") and given .. "s" or given)
  if not ns or ns <= 0 or ns >= 1 << 62 or unit ~= "ns" then
    console.stop(console.USAGE, ("--duration takes a time such as 30s, not `%s`"):format(given))
  end
  return ("%d"):format(math.ceil(ns or 0))
end

---@param given string
---@return string
function recorder.pid_of(given)
  console.check(
    given:find("^[1-9]%d*$") and #given < 10 or nil,
    ("-p takes one process id, not `%s`"):format(given)
  )
  return given
end

---The arguments of the engine's question `record`, but for the output and the target.
---@param args table
---@param engine gcm.Engine? whose metrics say what else is needed
---@return string[]
function recorder.words(args, engine)
  local needs = engine and engines.ask(engine, "needs", {}) or { events = {} }
  local words = {}
  for _, events in ipairs({ args.event, needs.events }) do
    for _, event in ipairs(events) do
      table.insert(words, "event=" .. event)
    end
  end
  if args.stacks or needs.stacks then
    table.insert(words, "stacks")
  end
  if args.own then
    table.insert(words, "own")
  end
  if args.duration then
    words[#words + 1] = "duration=" .. duration_of(args.duration)
  end
  if args.runtime then
    table.insert(words, "runtime=" .. args.runtime)
  end
  return words
end

---An engine of its own, so that the limits on scripts do not apply to the recording.
---@param words string[]
---@param command string[]?
---@return gcm.Recorded
function recorder.record(words, command)
  local engine <close> = core.new {}
  local recorded
  table.insert(words, "--")
  tables.append(words, command)
  console.check(engine:query("record", words, function(answer)
    if answer.notice then
      console.complain(answer.notice)
    end
    recorded = answer
  end))
  return recorded
end

---A private directory that is removed with its scope.
---@return {path: string}
function recorder.scratch()
  local engine = core.new {}
  local path = engines.ask(engine, "scratch", {})
  return setmetatable({ path = path }, {
    __close = function()
      local _ <close> = engine
      engines.ask(engine, "scratch", { path })
    end,
  })
end

---@param word string
---@return string
local function quote(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

---Starts a second gcm that records a process into `path`, and waits until all its files are there.
---It stops when its standard output is closed: with the returned scope, or when this process dies.
---@param engine gcm.Engine
---@param args table
---@param path string
---@return {has_ended: fun(): boolean}
function recorder.start_beside(engine, args, path)
  local line = { "exec /proc/$PPID/exe record -p", recorder.pid_of(args.process), "-o", quote(path) }
  for _, word in ipairs { "followed", table.unpack(recorder.words(args, engine)) } do
    table.insert(line, quote("--followed=" .. word))
  end
  local child = assert(io.popen(table.concat(line, " ")))
  local pid = child:read("n")
  if not pid then
    console.stop(select(3, child:close()) == console.USAGE and console.USAGE or console.BAD_INPUT)
  end
  local function stop()
    return io.type(child) == "file" and child:close()
  end
  local function has_ended()
    if system.caught_signal() then
      stop() -- first, so that the last of its files can still be read
    end
    local stat <close> = io.open(("/proc/%d/stat"):format(pid))
    return not stat or stat:read("a"):match(".*%) (.)") == "Z"
  end
  return setmetatable({ has_ended = has_ended }, { __close = stop })
end

---Records a command for the engine's metrics and writes their result, also if the command fails.
---@param engine gcm.Engine
---@param args table
---@param output gcm.Output
---@return integer? status
function recorder.measure(engine, args, output)
  local words = recorder.words(args, engine)
  local scratch <close> = recorder.scratch()
  table.insert(words, "output=" .. scratch.path)
  -- A result for programs must be alone on standard output.
  if not args.output and formats.named(args.format).name ~= "text" then
    table.insert(words, "divert")
  end
  local recorded = recorder.record(words, args.command)
  console.check(
    not recorded.failure or nil,
    recorded.failure,
    recorded.files and console.BAD_INPUT or COMMAND_FAILED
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
  return COMMAND_FAILED
end

return recorder

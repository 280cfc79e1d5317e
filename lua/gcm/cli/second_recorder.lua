-- Starts a second gcm, which records a process while `gcm watch -p` reads the recording.
local console = require "gcm.cli.console"
local flags = require "gcm.cli.flags"
local recorder = require "gcm.cli.recorder"
local system = require "gcm.system"

---@alias gcm.SecondRecorder {has_ended: (fun(): boolean), stop: function}

---@param word string
---@return string
local function quote(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

---Records into `path`, and waits until all its files are there.
---It stops when its standard output is closed: with the returned scope, or when this process dies.
---@param engine gcm.Engine
---@param args table
---@param path string
---@return gcm.SecondRecorder
return function(engine, args, path)
  local line = { "exec /proc/$PPID/exe record -p", flags.pid(args.process), "-o", quote(path) }
  local options = recorder.options(args, engine)
  table.insert(line, "--followed=yes")
  for _, event in ipairs(options.events) do
    table.insert(line, quote("--event=" .. event))
  end
  for _, name in ipairs { "stacks", "own" } do
    line[#line + 1] = options[name] and "--" .. name or nil
  end
  for _, name in ipairs { "duration", "runtime", "pprof" } do
    line[#line + 1] = args[name] and quote(("--%s=%s"):format(name, args[name]))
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
  return setmetatable({ has_ended = has_ended, stop = stop }, { __close = stop })
end

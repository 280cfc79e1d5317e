-- What the parts of one recording share.
local Loop = require "gcm.record.loop"
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

---@class gcm.RecordSession
---@field options gcm.RecordOptions
---@field wants gcm.Wants
---@field directory gcm.RecordingDirectory
---@field loop gcm.Loop
---@field signals gcm.Signals
---@field environment table<string, string> the command's
---@field streams gcm.Streams the command's
---@field tree gcm.Tree
---@field observers fun(member: gcm.Member)[] see each process at each look
---@field errands fun()[] work that waits on the loop, and so cannot be done inside one of its turns
---@field private stoppers fun()[]
---@field private closers fun()[]
local Session = {}
Session.__index = Session

local TOOL_LIMIT = 30 * 1000000000

---@param options gcm.RecordOptions
---@param wants gcm.Wants
---@param directory gcm.RecordingDirectory
---@param signals gcm.Signals
---@return gcm.RecordSession
function Session.new(options, wants, directory, signals)
  local environment = {}
  for _, entry in ipairs(processes.environment()) do
    local name, value = entry:match("^([^=]*)=(.*)$")
    if name and not environment[name] then
      environment[name] = value
    end
  end
  return setmetatable({
    options = options,
    wants = wants,
    directory = directory,
    signals = signals,
    environment = environment,
    loop = Loop.new(),
    streams = {},
    observers = {},
    errands = {},
    stoppers = {},
    closers = {},
  }, Session)
end

---@param text string
function Session:say(text)
  self.options.say(text)
end

---Runs when the recording ends, while the loop still turns: the last one added first.
---@param callback fun()
function Session:at_stop(callback)
  table.insert(self.stoppers, callback)
end

---Runs after those, in the same order.
---@param callback fun()
function Session:at_close(callback)
  table.insert(self.closers, callback)
end

function Session:__close()
  for _, callbacks in ipairs({ self.stoppers, self.closers }) do
    while #callbacks > 0 do
      table.remove(callbacks)()
    end
  end
end

function Session:look_around()
  self.tree:refresh(processes.self().pid)
  for _, observe in ipairs(self.observers) do
    for _, member in pairs(self.tree.members) do
      observe(member)
    end
  end
end

---Adds to a variable of the command's, keeping what the user put there.
---@param name string
---@param addition string
---@param separator string
function Session:prepend(name, addition, separator)
  local value = self.environment[name] or ""
  self.environment[name] = value == "" and addition or addition .. separator .. value
end

---@param command string[]
---@param streams gcm.Streams
---@return gcm.Child?, integer|string its pid, or why there is none
function Session:fork(command, streams)
  local entries = {}
  for name, value in pairs(self.environment) do
    table.insert(entries, name .. "=" .. value)
  end
  table.sort(entries)
  return processes.fork(command, entries, streams, self.signals)
end

---Starts a shell that runs `script` once the returned file is closed, or this process has died.
---@param script string
---@param streams gcm.Streams
---@return gcm.File?
function Session:leave_behind(script, streams)
  local waits <close>, lifeline = files.pipe()
  streams.input = waits
  local shell = waits
    and self:fork({ "/bin/sh", "-c", "trap '' INT QUIT TERM HUP; read -r _; " .. script }, streams)
  return shell and shell:release() and lifeline --[[@as gcm.File]]
end

---Runs a tool while the recording goes on.
---@param command string[]
---@return boolean succeeded
---@return string output
function Session:run_tool(command)
  local reading <close>, writing = assert(files.pipe())
  local child, why = self:fork(command, { output = writing, errors = writing })
  writing:close()
  if child then
    why = select(2, child:release())
  end
  if not child or why then
    return false, tostring(why)
  end
  local output, status = {}, nil
  self.loop:receive(reading, function(data)
    output[#output + 1] = data
  end)
  local function ended()
    status = status or child:poll()
    return status
  end
  if not self.loop:run_until(ended, TOOL_LIMIT) then
    child:signal("KILL")
    self.loop:run_until(ended)
  end
  self.loop:turn(0)
  self.loop:watch(reading, nil)
  return status == 0, table.concat(output)
end

---@param name string
---@return string? path of the file that running `name` would execute
function Session:find_program(name)
  local places = name:find("/", 1, true) and "" or self.environment.PATH or "/usr/bin:/bin"
  for place in (places .. ":"):gmatch("([^:]*):") do
    local path = files.resolve(place == "" and name or place .. "/" .. name)
    if path and files.lstat(path) == "file" then
      return path
    end
  end
  return nil
end

---The words of the command, and of the script that it runs: what can be told of a wrapper's
---programs before it starts them.
---@return string[]
function Session:words()
  local text = table.concat(self.options.command, " ")
  for index = 1, math.min(#self.options.command, 2) do
    local path = self:find_program(self.options.command[index])
      or self:find_program("./" .. self.options.command[index])
    local head = path and proc.head(path) or ""
    if head:find("^#!") or index == 2 and self.options.command[1]:find("sh$") then
      text = text .. "\n" .. head:gsub("%f[^\n\0]%s*#[^\n]*", "")
    end
  end
  local words, seen = { self.options.command[1] }, { [self.options.command[1]] = true }
  for word in text:gmatch("[^%s%z;&|()<>'\"`]+") do
    if not seen[word] then
      table.insert(words, word)
    end
    seen[word] = true
  end
  return words
end

return Session

-- Records a command or a process. The arguments are NAME=VALUE words, then "--" and the command.
-- Each answer is a {notice} for the user, but the last, which is the gcm.Recorded.
local failure = require "gcm.script.failure"
local record = require "gcm.record"
local wants = require "gcm.record.wants"

---@param arguments string[]
---@param answer fun(answer: table)
return function(arguments, answer)
  local given, events, command = {}, {}, nil
  for index, word in ipairs(arguments) do
    if word == "--" then
      command = table.move(arguments, index + 1, #arguments, 1, {})
      break
    end
    local name, value = word:match("^([^=]*)=?(.*)$")
    given[name], events[#events + 1] = value, name == "event" and value or nil
  end
  local pid = math.tointeger(tonumber(given.pid))
  if not given.output or (pid ~= nil) == (command ~= nil and command[1] ~= nil) then
    failure.usage("name a command after `--`, or a process with -p")
  end
  local wanted, refusal = wants.new(events, given.stacks ~= nil, given.runtime)
  local recorded, why = record.run({
    output = given.output,
    command = not pid and command or nil,
    pid = pid,
    duration = math.tointeger(tonumber(given.duration)),
    own = given.own ~= nil,
    force = given.force ~= nil,
    divert = given.divert ~= nil,
    followed = given.followed ~= nil,
    say = function(notice)
      answer({ notice = notice })
    end,
  }, wanted or failure.usage("%s", refusal))
  answer(recorded or failure.usage("%s", why))
end

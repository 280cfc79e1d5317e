-- gcm.record: records a command into a directory that lasts until it has been evaluated.
local Result = require "gcm.host.result"
local check = require "gcm.host.check"
local core = require "gcm.core"
local tables = require "gcm.tables"

---@param engine gcm.Engine
---@param question string
---@param arguments string[]
---@return any the last answer
local function ask(engine, question, arguments)
  local last
  check(engine:query(question, arguments, function(answer)
    last = answer
  end))
  return last
end

---It raises errors.
---@param engine gcm.Engine with its metrics
---@param command string[]
---@return gcm.HostResult
return function(engine, command)
  -- An engine of its own, so that the limits on scripts do not apply to the recording.
  local recorder <close> = core.new {}
  local needs, path = ask(engine, "needs", {}), ask(recorder, "scratch", {})
  local _ <close> = setmetatable({}, {
    __close = function()
      ask(recorder, "scratch", { path })
    end,
  })
  local words = { "own", "output=" .. path, needs.stacks and "stacks" or nil }
  for _, event in ipairs(needs.events) do
    table.insert(words, "event=" .. event)
  end
  table.insert(words, "--")
  local recorded = ask(recorder, "record", tables.append(words, command))
  check(not recorded.failure or nil, recorded.failure)
  check(recorded.status == 0 or nil, ("%s exited with status %s"):format(command[1], recorded.status))
  check(engine:read({ path }))
  return Result.of(engine)
end

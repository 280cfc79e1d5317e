-- gcm.record: records a command into a directory that lasts until it has been evaluated.
local Result = require "gcm.host.result"
local check = require "gcm.host.check"
local queries = require "gcm.host.queries"
local record = require "gcm.record"
local scratch = require "gcm.record.scratch"

---It raises errors.
---@param engine gcm.Engine with its metrics
---@param command string[]
---@return gcm.HostResult
return function(engine, command)
  local needs = check(queries.ask(engine, "needs", {}))
  local directory <close> = check(scratch.new())
  local recorded = check(record.run {
    output = directory.path,
    command = command,
    events = needs.events,
    stacks = needs.stacks,
    own_runtimes = needs.runtimes,
    own = true,
    say = function() end,
  })
  check(not recorded.failure, recorded.failure)
  check(recorded.status == 0, ("%s exited with status %s"):format(command[1], recorded.status))
  check(engine:read({ directory.path }))
  return Result.of(engine)
end

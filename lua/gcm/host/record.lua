-- gcm.record: records a command into a directory that lasts until it has been evaluated.
local Result = require "gcm.host.result"
local check = require "gcm.host.check"
local queries = require "gcm.host.queries"
local tables = require "gcm.util.tables"

---It raises errors.
---@param engine gcm.Engine with its metrics
---@param command string[]
---@return gcm.HostResult
return function(engine, command)
  local words = check(queries.needs(engine))
  local scratch <close> = check(queries.scratch())
  local recorded = check(queries.record(tables.append(words, { "own", "output=" .. scratch.path }), command))
  check(not recorded.failure, recorded.failure)
  check(recorded.status == 0, ("%s exited with status %s"):format(command[1], recorded.status))
  check(engine:read({ scratch.path }))
  return Result.of(engine)
end

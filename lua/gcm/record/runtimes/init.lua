-- Turns on the language runtimes' own GC traces.
local runtimes = {}

---@class gcm.RecordedRuntime
---@field prepare fun(session: gcm.RecordSession) sets up the environment that the command inherits
---@field runs fun(pid: integer): boolean whether a process is of this runtime
---@field attach? fun(session: gcm.RecordSession, member: gcm.Member): string? returns why it failed
---@field title string

runtimes.NAMES = { "jvm", "dotnet", "node", "go", "cpython" }

---@param session gcm.RecordSession
---@return gcm.RecordedRuntime[]
local function chosen(session)
  local list, only = {}, session.wants.runtimes
  for _, name in ipairs(runtimes.NAMES) do
    if not only or only[name] then
      list[#list + 1] = require("gcm.record.runtimes." .. name)
    end
  end
  return list
end

---Every runtime is prepared for, since a wrapper may start any of them.
---@param session gcm.RecordSession
function runtimes.prepare(session)
  -- The runtimes quote in different ways, and a JVM does not start if it cannot open its log.
  if session.directory.path:find("[%c\"'\\%%,:${}]") then
    session:say(
      "no runtime's trace is turned on: their options cannot hold this directory's path; "
        .. "choose one without quotes or any of \\ % , : $ { }"
    )
    return
  end
  for _, runtime in ipairs(chosen(session)) do
    runtime.prepare(session)
  end
end

---@param session gcm.RecordSession
function runtimes.attach(session)
  local found = {}
  for pid, member in pairs(session.tree.members) do
    for _, runtime in ipairs(chosen(session)) do
      if runtime.runs(pid) then
        table.insert(found, { runtime, member })
      end
    end
  end
  for _, pair in ipairs(found) do
    local runtime, member = pair[1], pair[2]
    local why = "it can be traced only from its start, with `gcm record -- COMMAND`"
    if runtime.attach then
      why = runtime.attach(session, member)
    end
    if why then
      session:say(("no GC trace of process %d (%s): %s"):format(member.pid, runtime.title, why))
    end
  end
end

return runtimes

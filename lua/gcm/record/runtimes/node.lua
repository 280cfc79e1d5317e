-- Node.js: V8's trace events, which are on CLOCK_MONOTONIC and name their threads.
local files = require "gcm.native.files"

local node = { title = "Node.js" }

-- The second has the phases, and shows which threads help the collector.
local CATEGORIES = "v8,disabled-by-default-v8.gc"

---@param session gcm.RecordSession
function node.prepare(session)
  local given = (session.environment.NODE_OPTIONS or "") .. " " .. table.concat(session:words(), " ")
  if given:find("%-%-trace[-_]event") then
    session:say("Node keeps the --trace-event options that it was given; copy its trace into the recording")
    return
  end
  local hook = session.directory:add_hook("flush.cjs", require("gcm.record.hooks.flush.cjs"))
  local options =
    '--trace-event-categories %s --trace-event-file-pattern "%s/node-${pid}-${rotation}.json" --require "%s"'
  session:prepend("NODE_OPTIONS", options:format(CATEGORIES, session.directory.path, hook), " ")
end

---@param pid integer
---@return boolean
function node.runs(pid)
  local program = (files.resolve(("/proc/%d/exe"):format(pid)) or ""):match("[^/]*$")
  return program == "node" or program == "nodejs"
end

return node

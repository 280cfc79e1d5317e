-- CPython: a sitecustomize module adds a function to gc.callbacks, which needs no privileges.
local files = require "gcm.native.files"

local cpython = { title = "CPython" }

---@param session gcm.RecordSession
function cpython.prepare(session)
  session.directory:add_hook("sitecustomize.py", require("gcm.record.hooks.sitecustomize.py"))
  -- A file of this name keeps Python from leaving a cache that others can read.
  session.directory:add_hook("__pycache__", "")
  session:prepend("PYTHONPATH", session.directory.hooks, ":")
end

---@param pid integer
---@return boolean
function cpython.runs(pid)
  return (files.resolve(("/proc/%d/exe"):format(pid)) or ""):find("/python[%d.]*$") ~= nil
end

return cpython

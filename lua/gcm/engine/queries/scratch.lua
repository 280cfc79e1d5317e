-- Makes a private directory in TMPDIR and answers with its path; given such a path, removes it.
local Directory = require "gcm.record.directory"
local failure = require "gcm.script.failure"
local files = require "gcm.native.io" ---@type gcm.NativeIo
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

---@param arguments string[]
---@param answer fun(path: string)
return function(arguments, answer)
  local parent = os.getenv("TMPDIR") or ""
  local prefix = ("%s/gcm-%d-"):format(parent == "" and "/tmp" or parent, processes.self().pid)
  if arguments[1] then
    local ours = arguments[1]:sub(1, #prefix) == prefix and arguments[1]:find("^%d+$", #prefix + 1)
    return ours and Directory.remove(arguments[1]) or nil
  end
  local path = prefix .. processes.now("unix")
  local made, why = files.make_directory(path)
  answer(made and path or failure.usage("cannot make %s to record to: %s; set TMPDIR", path, why))
end

-- A private directory in TMPDIR, for a recording that is evaluated at once.
local Directory = require "gcm.record.directory"
local files = require "gcm.native.files"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local scratch = {}

---The directory is removed with the scope of what is returned.
---@return {path: string}?
---@return string? why not
function scratch.new()
  local parent = os.getenv("TMPDIR") or ""
  local name = ("gcm-%d-%d"):format(processes.self().pid, processes.now("unix"))
  local path = (parent == "" and "/tmp" or parent) .. "/" .. name
  local made, why = files.make_directory(path)
  if not made then
    return nil, ("cannot make %s to record to: %s; set TMPDIR"):format(path, why)
  end
  local function remove()
    Directory.remove(path)
  end
  return setmetatable({ path = path }, { __close = remove })
end

return scratch

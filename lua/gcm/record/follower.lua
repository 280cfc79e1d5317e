-- The recorder's side of `gcm watch`, which is its parent process and frees what it has read.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

-- The file that tells the watch that all traces have been turned on.
local follower = { READY = ".ready" }

local CHECK_INTERVAL = 500000000

---@param directory gcm.RecordingDirectory
---@return integer bytes
local function space_taken(directory)
  local bytes = 0
  for _, name in ipairs(directory:names()) do
    local file <close> = files.open(directory.path .. "/" .. name)
    bytes = bytes + (file and select(2, file:size()) or 0)
  end
  return bytes
end

---While the watch is stopped or stuck, events are dropped rather than let fill the disk.
---@param session gcm.RecordSession
---@param on_leaving fun() called if the watch dies
function follower.serve(session, on_leaving)
  local own, directory = processes.self().pid, session.directory
  local watch, most_bytes = assert(session.options.followed):match("^(%d+),(%d+)$")
  -- It was started as /proc/self/exe, and would be called `exe`.
  local name <close> = files.open("/proc/self/comm", "write")
  if name then
    name:write("gcm-recorder")
  end
  directory:append(follower.READY, "")
  session.loop:after(0, function()
    if assert(proc.status(own)).parent ~= tonumber(watch) then
      on_leaving()
      return nil
    end
    directory.is_full = space_taken(directory) > tonumber(most_bytes)
    return CHECK_INTERVAL
  end)
end

return follower

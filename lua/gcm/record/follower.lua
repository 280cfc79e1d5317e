-- Serves `gcm watch -p`, the parent process, which reads the recording as it grows.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local follower = {}

local TRIM_INTERVAL = 5 * 1000000000
local KEPT = 1 << 20 -- at the start and before the reader, which may look at either again

---Frees the disk space of what the reader has passed, so that watching can go on for any time.
---@param reader integer
---@param directory string
local function trim(reader, directory)
  for _, descriptor in ipairs(files.list(("/proc/%d/fd"):format(reader)) or {}) do
    local path = files.resolve(("/proc/%d/fd/%s"):format(reader, descriptor))
    local position = tonumber((proc.read(reader, "fdinfo/" .. descriptor) or ""):match("^pos:%s*(%d+)"))
    if path and path:match("^(.*)/") == directory and position and position > 2 * KEPT then
      local file <close> = files.open(path, "write")
      if file then
        file:discard(KEPT, position - 2 * KEPT)
      end
    end
  end
end

---Tells the reader that the files are there, by writing this process's id to standard output.
---@param session gcm.RecordSession
---@param on_leaving fun() called when the reader closes that pipe
function follower.serve(session, on_leaving)
  local own = processes.self().pid
  local reader, pipe = assert(proc.status(own)).parent, files.open("/proc/self/fd/1", "write")
  if not pipe then
    return on_leaving()
  end
  pipe:write(own .. "\n")
  session.loop:watch(pipe, function()
    session.loop:watch(pipe, nil)
    on_leaving()
  end)
  session.loop:after(TRIM_INTERVAL, function()
    trim(reader, session.directory.path)
    return TRIM_INTERVAL
  end)
end

return follower

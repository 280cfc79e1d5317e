-- The names of compiled code, which runtimes write to /tmp/perf-PID.map.
local files = require "gcm.native.files"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local perf_maps = {}

---@param writer gcm.TraceWriter
---@return string path
function perf_maps.path(writer)
  local root = ("/proc/%d/root"):format(writer.pid)
  local inner_id = writer.status and writer.status.inner_id or writer.pid
  return ("%s/tmp/perf-%d.map"):format(writer.status and files.stat(root) and root or "", inner_id)
end

---Moves a process's map into the recording, if the recording has stacks.
---@param session gcm.RecordSession
---@param writer gcm.TraceWriter
---@param keep? boolean leaves it in /tmp too, as it is somebody else's
function perf_maps.take(session, writer, keep)
  local path = perf_maps.path(writer)
  local file <close> = session.wants.stacks and files.open(path, "shared") or nil
  if not file then
    return
  end
  -- Anybody can put a file there.
  local kind, _, _, owner, links = files.stat(file:path())
  if kind == "file" and links == 1 and owner == (writer.status or processes.self()).uid then
    session.directory:copy(("perf-%d.map"):format(writer.pid), file)
    if not keep then
      files.remove(path)
    end
  end
end

return perf_maps

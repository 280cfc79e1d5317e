-- A thread that is stopped or in an uninterruptible wait when gcm attaches causes no event until that is
-- over, which may be never. So its state is read from /proc, and written as gcm.sources.threads reads it.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local stuck = {}

-- The kernel's own pid namespace always has this number.
local FIRST_NAMESPACE = "pid:%[4026531836%]"

---Call it before the kernel's events are enabled, so that they all come later.
---@param session gcm.RecordSession
function stuck.describe(session)
  -- In any other namespace, /proc's ids are not those of the tracepoints.
  if not (files.read_link("/proc/self/ns/pid") or ""):find(FIRST_NAMESPACE) then
    return
  end
  local lines = {}
  for pid in pairs(session.tree.members) do
    for _, tid in ipairs(proc.tids(pid)) do
      local name, state = (proc.read(pid, "task/" .. tid .. "/stat") or ""):match("^%d+ %((.*)%) ([TtD])")
      if state then
        local wchan = (proc.read(pid, "task/" .. tid .. "/wchan") or ""):match("^[%a_][%w_.]*")
        local line = "%d %d %d 0 0 0 0 %s %s %s\n"
        table.insert(
          lines,
          line:format(processes.now(), pid, tid, state, wchan or "-", (name:gsub("%c", "?")))
        )
      end
    end
  end
  if lines[1] then
    session.directory:append("threads", "gcm threads 1\n" .. table.concat(lines))
  end
end

return stuck

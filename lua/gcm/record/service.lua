-- Finds the process that a service has now, by a name or by its cgroup.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local service = {}

local CGROUP_ROOTS = { "/sys/fs/cgroup", "/sys/fs/cgroup/unified", "/sys/fs/cgroup/cpu" }
local LONGEST_COMM = 15

---@param pid integer
---@param name string
---@return boolean
local function has_word(pid, name)
  local before
  for word in (proc.read(pid, "cmdline") or ""):gmatch("[^\0]+") do
    -- After `--name` it is the command line of a watch, or of whatever starts one.
    if before ~= "--name" and (word == name or word:match("[^/]*$") == name) then
      return true
    end
    before = word
  end
  return false
end

---The processes that have this name; if none has, those with it among their arguments.
---@param name string
---@return integer[]
function service.named(name)
  local by_name, by_word = {}, {}
  for _, pid in ipairs(proc.pids()) do
    if proc.read(pid, "comm") == name:sub(1, LONGEST_COMM) .. "\n" then
      table.insert(by_name, pid)
    elseif has_word(pid, name) then
      table.insert(by_word, pid)
    end
  end
  return by_name[1] and by_name or by_word
end

---@param directory string
---@param pids integer[]
local function add_members(directory, pids)
  for pid in (proc.read_file(directory .. "/cgroup.procs") or ""):gmatch("[1-9]%d*") do
    table.insert(pids, tonumber(pid))
  end
  for _, name in ipairs(files.list(directory) or {}) do
    if files.lstat(directory .. "/" .. name) == "directory" then
      add_members(directory .. "/" .. name, pids)
    end
  end
end

---The processes in a cgroup and below it.
---@param path string its directory, or its path as /proc/PID/cgroup gives it
---@return integer[]
function service.in_cgroup(path)
  local pids = {}
  for _, root in ipairs({ "", table.unpack(CGROUP_ROOTS) }) do
    local directory = root == "" and path or root .. "/" .. path
    if not pids[1] and files.stat(directory .. "/cgroup.procs") then
      add_members(directory, pids)
    end
  end
  return pids
end

---The oldest of some processes. Its descendants are recorded with it.
---@param pids integer[]
---@return integer? pid nil if all have ended, or are this one, its children or its ancestors
---@return integer unrelated how many of the others do not descend from one of them
function service.oldest(pids)
  local statuses, own = {}, {}
  local ancestor = proc.status(processes.self().pid)
  while ancestor do
    own[ancestor.pid] = true
    ancestor = proc.status(ancestor.parent)
  end
  for _, pid in ipairs(pids) do
    local status = not own[pid] and proc.status(pid)
    if status and not status.ended and status.parent ~= processes.self().pid then
      statuses[pid] = status
    end
  end
  local oldest, earliest, roots = nil, math.huge, 0
  for pid, status in pairs(statuses) do
    local started = not statuses[status.parent] and proc.start_ticks(pid)
    if started then
      roots = roots + 1
      if started < earliest or (started == earliest and pid < oldest) then
        oldest, earliest = pid, started
      end
    end
  end
  return oldest, roots - 1
end

return service

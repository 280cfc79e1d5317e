-- What /proc says about processes. Any of them can end at any time, so every answer may be nil.
local files = require "gcm.native.files"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local proc = {}

---@param path string
---@return string?
function proc.read_file(path)
  local file <close> = files.open(path)
  if not file then
    return nil
  end
  local parts = {}
  for part in file.read, file do
    if part == "" then
      break
    end
    parts[#parts + 1] = part
  end
  return table.concat(parts)
end

---@param path string
---@return string head up to 64 KiB
function proc.head(path)
  local file <close> = files.open(path)
  return file and file:read() or ""
end

---The first match in a file that is read in whole lines and may be too long to read to its end.
---@param path string
---@param pattern string
---@return string?
function proc.find_in_file(path, pattern)
  local file <close> = files.open(path)
  local part = file and file:read()
  while file and part and not part:find(pattern) do
    part = file:read()
  end
  return part and part:match(pattern)
end

---@param pid integer|string
---@param name string
---@return string?
function proc.read(pid, name)
  return proc.read_file("/proc/" .. pid .. "/" .. name)
end

---@param path string
---@return integer[]
local function numbered(path)
  local numbers = {}
  for _, name in ipairs(files.list(path) or {}) do
    numbers[#numbers + 1] = math.tointeger(tonumber(name, 10))
  end
  return numbers
end

---@return integer[]
function proc.pids()
  return numbered("/proc")
end

---@param pid integer
---@return integer[]
function proc.tids(pid)
  return numbered("/proc/" .. pid .. "/task")
end

---@class gcm.ProcessStatus
---@field name string
---@field pid integer of the process, also when a thread was asked about
---@field parent integer
---@field uid integer
---@field gid integer
---@field caught integer a bit for each signal that it has a handler for
---@field inner_id integer its id in its own pid namespace
---@field nested boolean whether that is another namespace than ours
---@field ended boolean
---@field resident? integer in bytes, as are the next three
---@field resident_peak? integer
---@field virtual? integer
---@field virtual_peak? integer

---@param id integer a process or a thread
---@return gcm.ProcessStatus?
function proc.status(id)
  local text = proc.read(id, "status") or ""
  local name, state, pid, parent, uid =
    text:match("^Name:\t([^\n]*).-\nState:\t(.).-\nTgid:\t(%d+).-\nPPid:\t(%d+).-\nUid:\t%d+\t(%d+)")
  if not name then
    return nil
  end
  local function bytes(key)
    local at = text:find(key, 1, true)
    return at and tonumber(text:match("%d+", at)) * 1024
  end
  local inner_id = tonumber(text:match("\nNSpid:\t[%d\t]-\t(%d+)\n"))
  return {
    name = name,
    pid = tonumber(pid),
    parent = tonumber(parent),
    uid = tonumber(uid),
    gid = tonumber(text:match("\nGid:\t%d+\t(%d+)")) or 0,
    caught = tonumber(text:match("\nSigCgt:\t(%x+)") or "0", 16),
    inner_id = inner_id or id,
    nested = inner_id ~= nil,
    ended = (state == "Z" or state == "X") and text:find("\nThreads:\t1\n", 1, true) ~= nil,
    resident = bytes("\nVmRSS:"),
    resident_peak = bytes("\nVmHWM:"),
    virtual = bytes("\nVmSize:"),
    virtual_peak = bytes("\nVmPeak:"),
  }
end

---When a process began, in clock ticks since boot.
---@param pid integer
---@return integer?
function proc.start_ticks(pid)
  local after_name = (proc.read(pid, "stat") or ""):match(".*%) (.*)") or ""
  return math.tointeger(tonumber(after_name:match("^" .. ("%S+ "):rep(19) .. "(%d+)")))
end

---@param pid integer
---@return integer ns since it began
function proc.age(pid)
  return processes.now("boot") - (proc.start_ticks(pid) or 0) * processes.self().tick
end

---@param pid integer
---@return boolean
function proc.is_alive(pid)
  local status = proc.status(pid)
  return status ~= nil and not status.ended
end

---@param pid integer
---@return boolean whether a signal or a debugger has stopped it
function proc.is_stopped(pid)
  return (proc.read(pid, "stat") or ""):find("%) [Tt] [^)]*$") ~= nil
end

---@param pid integer
---@param most? integer looks at only this many, the oldest
---@return table<integer, string> names by tid
function proc.thread_names(pid, most)
  local names, tids = {}, proc.tids(pid)
  for index = 1, math.min(#tids, most or #tids) do
    names[tids[index]] = (proc.read(pid, "task/" .. tids[index] .. "/comm") or ""):match("[^\n]*")
  end
  return names
end

---@generic T
---@param pid integer
---@param test fun(path: string): T? gets the link of each open descriptor
---@return T? found the first that `test` returns
function proc.find_descriptor(pid, test)
  local directory = ("/proc/%d/fd/"):format(pid)
  for _, name in ipairs(files.list(directory) or {}) do
    local found = test(directory .. name)
    if found then
      return found
    end
  end
  return nil
end

---@param ns integer
function proc.sleep(ns)
  files.wait({}, ns)
end

---@param pid integer
---@param library string
---@return boolean
function proc.has_loaded(pid, library)
  return (proc.read(pid, "maps") or ""):find("/" .. library, 1, true) ~= nil
end

---@param pid integer
---@param name string
---@return string?
function proc.variable(pid, name)
  return ("\0" .. (proc.read(pid, "environ") or "")):match("\0" .. name .. "=([^\0]+)")
end

return proc

-- The temporary directory that a recorded command's environment names: files for runtimes to load,
-- and the spool that they write to. A runtime may fail to start without it, so it stays, switched
-- off, for as long as any process may have that environment.
local Directory = require "gcm.record.directory"
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local scratch = require "gcm.record.scratch"

---@class gcm.Hooks
---@field path string
---@field spool string
---@field traces string a link to the spool, which exists only while the recording lasts
---@field lock gcm.File
---@field private root string holds `path`, and hides its name from other users
---@field private older table<integer, true> processes that were there before the command
local Hooks = {}
Hooks.__index = Hooks

-- The runtimes quote in different ways, so their options can hold none of these.
local UNQUOTABLE = "[%c\"'\\%%,:${}]"
local READABLE, ENTERABLE = tonumber("644", 8), tonumber("711", 8)
local LISTABLE, SHARED = tonumber("755", 8), tonumber("1777", 8)
local MOST_ROUNDS, EXEC_TIME = 5, 2000000

---@param pid integer
---@param root string
---@return boolean
local function has_environment(pid, root)
  local environment = proc.read(pid, "environ")
  if environment == "" and files.stat(("/proc/%d/exe"):format(pid)) then
    proc.sleep(EXEC_TIME) -- It is empty for a moment while the process executes a program.
    environment = proc.read(pid, "environ")
  end
  return environment ~= nil and environment:find(root, 1, true) ~= nil
end

---The living processes that may start a program with the command's environment.
---@param root string
---@param older table<integer, true>
---@return table<integer, true>
local function users_of(root, older)
  local users, seen = {}, setmetatable({}, { __index = older })
  -- A server that sets its title overwrites the environment that /proc shows, hence this list.
  for number, ticks in (proc.read_file(root .. "/members") or ""):gmatch("(%d+) (%d+)\n") do
    local pid = tonumber(number) --[[@as integer]]
    users[pid] = proc.is_alive(pid) and proc.start_ticks(pid) == tonumber(ticks) or nil
  end
  -- A process can start a child and end while the others are looked at.
  for _ = 1, MOST_ROUNDS do
    local has_new = false
    for _, pid in ipairs(proc.pids()) do
      if not seen[pid] then
        seen[pid] = true
        has_new = true
        users[pid] = users[pid] or has_environment(pid, root) or nil
      end
    end
    if not has_new then
      break
    end
  end
  return users
end

---@param path string
local function switch_off(path)
  files.remove(path .. "/traces")
  for _, name in ipairs(files.list(path .. "/off") or {}) do
    os.rename(path .. "/off/" .. name, path .. "/" .. name)
  end
end

---Clears up after recorders whose guards were killed as well.
---@param parent string
local function sweep(parent)
  scratch.each_abandoned(parent, "hooks", function(name, directory)
    local root = parent .. "/" .. name
    if not scratch.is_ours(directory) then
      return
    elseif not next(users_of(root, {})) then
      return Directory.remove(root)
    end
    for _, inner in ipairs(files.list(root) or {}) do
      switch_off(root .. "/" .. inner)
    end
  end)
end

---@param parent string
---@return gcm.Hooks?
local function create_in(parent)
  sweep(parent)
  local root, lock = scratch.make(parent, "hooks")
  if not root then
    return nil
  end
  local path = root .. "/" .. scratch.random_name()
  local self = { root = root, lock = lock, path = path, spool = path .. "/spool", traces = path .. "/traces" }
  for _, directory in ipairs({ path, self.spool, path .. "/off" }) do
    files.make_directory(directory)
  end
  if not files.make_link("spool", self.traces) then
    Directory.remove(root)
    return nil
  end
  if processes.self().uid == 0 then
    -- Root's command may change its user. Only those who know the inner name can get in.
    files.set_mode(root, ENTERABLE)
    files.set_mode(path, LISTABLE)
    files.set_mode(self.spool, SHARED)
  end
  self.older = {}
  for _, pid in ipairs(proc.pids()) do
    self.older[pid] = true
  end
  return setmetatable(self, Hooks)
end

---@param last_resort string a directory to use if no temporary one will do
---@return gcm.Hooks?
function Hooks.create(last_resort)
  for _, candidate in ipairs({ scratch.parent(), "/tmp", "/dev/shm", last_resort }) do
    local parent = files.resolve(candidate)
    local hooks = parent and not parent:find(UNQUOTABLE) and create_in(parent)
    if hooks then
      return hooks
    end
  end
  return nil
end

---Saves a file for a runtime to load.
---@param name string
---@param text string
---@param when_off? string what it holds once the recording has ended
---@return string? path nil if it cannot be written, and so must not be named to a runtime
function Hooks:add(name, text, when_off)
  if when_off and not self:add("off/" .. name, when_off) then
    return nil
  end
  local path = self.path .. "/" .. name
  local file <close> = files.open(path, "create")
  return file and file:write(text) and files.set_mode(path, READABLE) and path or nil
end

---Notes the recorded processes where the guard can read them.
---@param members table<integer, gcm.Member>
function Hooks:note_members(members)
  local lines = {}
  for pid in pairs(members) do
    table.insert(lines, ("%d %d\n"):format(pid, proc.start_ticks(pid) or 0))
  end
  local file <close> = files.open(self.root .. "/members.new", "create")
  if file then
    file:write(table.concat(lines))
    os.rename(self.root .. "/members.new", self.root .. "/members")
  end
end

---Programs that start from now on are not traced.
function Hooks:switch_off()
  switch_off(self.path)
end

---@return table<integer, true> pids
function Hooks:users()
  return users_of(self.root, self.older)
end

function Hooks:remove()
  Directory.remove(self.root)
end

return Hooks

-- Private temporary directories. Each is locked while it is in use, so that a later gcm can tell
-- those that a killed one left behind, and remove them.
local Directory = require "gcm.record.directory"
local Guard = require "gcm.record.guard"
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local scratch = {}

---@return string
function scratch.parent()
  local given = os.getenv("TMPDIR") or ""
  return given == "" and "/tmp" or given
end

---@return string name that nobody can guess
function scratch.random_name()
  local random <close> = assert(files.open("/dev/urandom"))
  return ("%016x"):format(string.unpack("i8", assert(random:read_at(0, 8))))
end

---@param parent string
---@param kind string says what it is for, in its name
---@return string? path
---@return gcm.File|string lock to keep open, or why there is no directory
function scratch.make(parent, kind)
  local path = ("%s/gcm-%s-%s"):format(parent, kind, scratch.random_name())
  local made, why = files.make_directory(path)
  local lock = made and files.open(path, "directory")
  if not lock then
    return nil, tostring(why)
  end
  lock:lock()
  return path, lock
end

---Hands over each directory of a kind that no living gcm has locked.
---@param parent string
---@param kind string a pattern
---@param visit fun(name: string, directory: gcm.File)
function scratch.each_abandoned(parent, kind, visit)
  local pattern = "^gcm%-" .. kind .. "%-" .. ("%x"):rep(16) .. "$"
  for _, name in ipairs(files.list(parent) or {}) do
    local directory <close> = name:find(pattern) and files.open(parent .. "/" .. name, "directory") or nil
    -- An empty one may be so new that it is not locked yet.
    if directory and (files.list(directory:path()) or {})[1] and directory:lock() then
      visit(name, directory)
    end
  end
end

---@param directory gcm.File
---@return boolean
function scratch.is_ours(directory)
  return select(4, files.stat(directory:path())) == processes.self().uid
end

---@param path string
local function remove_for_good(path)
  -- A recorder that has lost its reader may still add a file.
  for _ = 1, 20 do
    Directory.remove(path)
    if not files.lstat(path) then
      return
    end
    proc.sleep(50000000)
  end
end

---A directory in TMPDIR for a recording that is evaluated at once. It is removed with the scope of
---what is returned, or when this process dies.
---@param place? string in place of TMPDIR
---@return {path: string}?
---@return string? why not
function scratch.new(place)
  place = place or scratch.parent()
  local parent = files.resolve(place) or place
  scratch.each_abandoned(parent, "recording", function(name, directory)
    if scratch.is_ours(directory) then
      Directory.remove(parent .. "/" .. name)
    end
  end)
  local path, lock = scratch.make(parent, "recording")
  if not path then
    return nil, ("cannot make a directory in %s to record to: %s; set TMPDIR"):format(parent, lock)
  end
  local guard = Guard.start({}, function()
    remove_for_good(path)
  end)
  local function remove()
    local _ <close> = lock
    local _ <close> = guard
    Directory.remove(path)
  end
  return (setmetatable({ path = path }, { __close = remove }))
end

return scratch

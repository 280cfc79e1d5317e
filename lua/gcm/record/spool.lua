-- A directory that runtimes write to. Each file is taken up as it appears, its bytes are moved to the
-- recording, and it is removed once nobody writes to it. So the recording never depends on the
-- program's rights or namespaces, and nothing that a runtime writes later can reach it.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

---@class gcm.SpooledFile
---@field name string
---@field file gcm.File
---@field identity string
---@field copied integer how many bytes have been read
---@field package freed integer
---@field package checked integer when it was last asked whether it has a writer
---@field package reader gcm.SpoolReader

---What a runtime does with one of its files.
---@class gcm.SpoolReader
---@field take? fun(data: string) gets the bytes as they are appended
---@field poll? fun() reads the file in a way of its own instead
---@field finish? fun(is_whole: boolean) is told whether the writer had closed the file
---@field bounded? boolean the writer limits its size, so what has been read need not be freed

---@class gcm.Spool
---@field private directory gcm.File
---@field private open fun(spooled: gcm.SpooledFile): gcm.SpoolReader
---@field private taken gcm.SpooledFile[] oldest first
---@field private known table<string, true> their identities
local Spool = {}
Spool.__index = Spool

Spool.INTERVAL = 50000000

local BLOCK, PAGE = 1 << 20, 4096
local CHECK_INTERVAL = 500000000

---@param directory gcm.File
---@param open fun(spooled: gcm.SpooledFile): gcm.SpoolReader
---@return gcm.Spool
function Spool.new(directory, open)
  return setmetatable({ directory = directory, open = open, taken = {}, known = {} }, Spool)
end

---Others can write to the directory, so only a plain file that has no other name is opened.
---@private
---@param name string
function Spool:take_up(name)
  local path = self.directory:path() .. "/" .. name
  local kind, listed = files.lstat(path)
  local file = kind == "file" and not self.known[listed] and files.open(path, "shared")
  if not file then
    return
  end
  local opened, identity, _, _, links = files.stat(file:path())
  if opened ~= "file" or links > 1 or self.known[identity] then
    return file:close()
  end
  local spooled = { name = name, file = file, identity = identity, copied = 0, freed = 0, checked = 0 }
  spooled.reader = self.open(spooled)
  self.known[identity] = true
  table.insert(self.taken, spooled)
end

---@param spooled gcm.SpooledFile
local function read_on(spooled)
  local reader, size = spooled.reader, spooled.file:size()
  if reader.poll then
    return reader.poll()
  end
  while reader.take and spooled.copied < size do
    local data = spooled.file:read_at(spooled.copied, math.min(size - spooled.copied, BLOCK)) or ""
    if data == "" then
      return
    end
    spooled.copied = spooled.copied + #data
    reader.take(data)
  end
  if not reader.bounded and size - spooled.freed >= (reader.take and BLOCK or PAGE) then
    local writable <close> = files.open(spooled.file:path(), "write")
    spooled.freed = size
    if writable then
      writable:discard(0, size - 1) -- A reader may look at the last byte again.
    end
  end
end

---@private
---@param spooled gcm.SpooledFile
---@param is_whole boolean
function Spool:finish(spooled, is_whole)
  read_on(spooled)
  if spooled.reader.finish then
    spooled.reader.finish(is_whole)
  end
  -- A file that was rotated has another name by now.
  local path = is_whole and files.resolve(spooled.file:path())
  if path then
    files.remove(self.directory:path() .. "/" .. path:match("[^/]*$"))
  end
  self.known[spooled.identity] = nil
  spooled.file:close()
end

---Reads what is new.
---@param is_last? boolean lets go of every file
function Spool:turn(is_last)
  local names = files.list(self.directory:path()) or {}
  -- A log that was rotated is older than the one that has its name now, which is shorter.
  table.sort(names, function(a, b)
    return #a > #b or (#a == #b and a < b)
  end)
  for _, name in ipairs(names) do
    self:take_up(name)
  end
  local now, open = processes.now(), {}
  for _, spooled in ipairs(self.taken) do
    local is_due = is_last or now - spooled.checked >= CHECK_INTERVAL
    -- An empty file may be one that a JVM fills when it exits.
    local is_whole = is_due and spooled.file:size() > 0 and spooled.file:has_writer() == false
    spooled.checked = is_due and now or spooled.checked
    if is_whole or is_last then
      self:finish(spooled, is_whole)
    else
      read_on(spooled)
      table.insert(open, spooled)
    end
  end
  self.taken = open
end

---@param loop gcm.Loop
function Spool:follow(loop)
  loop:after(Spool.INTERVAL // 2, function()
    self:turn()
    return Spool.INTERVAL
  end)
end

---@param pid integer
---@param spooled gcm.SpooledFile
---@return boolean
function Spool.is_held_by(pid, spooled)
  return proc.find_descriptor(pid, function(path)
    return select(2, files.stat(path)) == spooled.identity
  end) ~= nil
end

return Spool

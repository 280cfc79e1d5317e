-- Archives, unpacked into a private directory so that they can be read as directories are.
local archive = require "gcm.native.archive"
local failure = require "gcm.script.failure"
local files = require "gcm.native.files"
local scratch = require "gcm.record.scratch"

---@class gcm.Folder
---@field path string
---@field name string what messages call it
---@field copies? table<string, integer> how often each name has come again

---@class gcm.Unpacked
---@field folders gcm.Folder[] one for each directory of the archives
---@field written integer
---@field is_archive? boolean any of the files was
---@field cut? string the name of an archive that ends too soon
---@field root? {path: string}
---@field by_name table<string, gcm.Folder>
local Unpacked = {}
Unpacked.__index = Unpacked

-- File systems allow 255 bytes, and a number may be added.
local NAME_LIMIT = 240

---Close it, whatever happens.
---@return gcm.Unpacked
function Unpacked.new()
  return setmetatable({ folders = {}, by_name = {}, written = 0 }, Unpacked)
end

function Unpacked:__close()
  local _ <close> = self.root
  self.root = nil
end

---@param name string
---@return gcm.Folder
function Unpacked:folder(name)
  if not self.root then
    self.root = scratch.new() or failure.input("%s: cannot unpack it; set TMPDIR to a place for it", name)
  end
  if not self.by_name[name] then
    local folder = { name = name, path = ("%s/%d"):format(self.root.path, #self.folders + 1) }
    files.make_directory(folder.path)
    table.insert(self.folders, folder)
    self.by_name[name] = folder
  end
  return self.by_name[name]
end

---Only a member's last name is used on disk, so none can lead elsewhere. Archives that each hold a
---gc.log are most likely one log's parts, so a name that is taken gets a number.
---@param parent string the name of the directory that the archive stands for
---@param member string
---@return string path
function Unpacked:place(parent, member)
  local directory, name = ("/" .. member:gsub("\\", "/"):gsub("^%./", "")):match("^(.*)/(.*)")
  local folder = self:folder(parent .. directory)
  name = name:sub(1, NAME_LIMIT)
  folder.copies = folder.copies or {}
  local path = folder.path .. "/" .. name
  while files.lstat(path) do
    folder.copies[name] = (folder.copies[name] or 0) + 1
    path = ("%s/%s.%d"):format(folder.path, name, folder.copies[name])
  end
  return path
end

---It does nothing if the file is no archive.
---@param path string
---@param name string
---@param parent string what to call the directory that holds its files
function Unpacked:add(path, name, parent)
  local written, is_cut = archive.unpack(path, name, function(member)
    return self:place(parent, member)
  end, self.written)
  self.written = written or self.written
  self.is_archive = self.is_archive or written ~= nil
  if is_cut then
    self.cut = name
  end
end

return Unpacked

-- The directory that a recording goes to.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"

---@class gcm.RecordingDirectory
---@field path string absolute, as the command may change its working directory
---@field is_followed? boolean a reader frees what it has passed, so a full disk may have room again
---@field is_full? boolean that reader has fallen too far behind
---@field failure? string why a write failed
---@field private outputs table<string, gcm.File>
local Directory = {}
Directory.__index = Directory

local SAMPLES_HEADER = "gcm samples 1\n"

local LARGEST_FOLLOWED_FILE = 1 << 30

---Removes a file or a tree. It follows no link, and enters no directory of another owner, who could
---swap that for a link meanwhile.
---@param path string
---@param owner? integer that of `path` by default
function Directory.remove(path, owner)
  local kind, _, _, uid = files.lstat(path)
  if kind == "directory" and uid == (owner or uid) then
    for _, name in ipairs(files.list(path) or {}) do
      Directory.remove(path .. "/" .. name, uid)
    end
  end
  files.remove(path)
end

---@param path string
---@return boolean
local function is_recording(path)
  return proc.head(path .. "/samples"):sub(1, #SAMPLES_HEADER) == SAMPLES_HEADER
end

---@param path string
---@param replace boolean?
---@return true?, string?
local function make_room(path, replace)
  local kind = files.lstat(path)
  if not kind then
    return files.make_directory(path)
  end
  local names = kind == "directory" and files.list(path)
  if kind == "directory" and not names then
    return nil, "it exists and you may not read it, as after `sudo gcm record`; choose another name with -o"
  elseif names and #names == 0 then
    return files.make_private(path)
  elseif kind ~= "directory" or not is_recording(path) then
    return nil, "it exists and is not a recording of gcm's; choose another name with -o"
  elseif not replace then
    return nil, "it exists; choose another name with -o, or replace it with --force"
  end
  Directory.remove(path)
  return files.make_directory(path)
end

---@param path string
---@param replace boolean? whether an earlier recording may be removed
---@return gcm.RecordingDirectory?, string?
function Directory.create(path, replace)
  local made, why = make_room((path:gsub("(.)/+$", "%1")), replace)
  local absolute = made and files.resolve(path)
  if not absolute then
    return nil, ("cannot record to %s: %s"):format(path, why)
  end
  local self = setmetatable({ path = absolute, outputs = {} }, Directory)
  self:append("samples", SAMPLES_HEADER)
  return self
end

---@private
---@param name string
---@return gcm.File?
---@return string? why not
function Directory:output(name)
  local path, file = self.path .. "/" .. name, self.outputs[name]
  -- The reader punches holes, and reads on through its descriptor. A file's length has a limit too.
  if file and self.is_followed and file:size() > LARGEST_FOLLOWED_FILE then
    file:close()
    files.remove(path)
  elseif file then
    return file
  end
  local created, why = files.open(path, "create")
  self.outputs[name] = created
  return created, why
end

---Nothing is buffered, so all that was appended outlives the recorder.
---@param name string
---@param data string
---@return boolean written
function Directory:append(name, data)
  if self.failure or self.is_full and name ~= "links" then
    return false
  end
  local file, why = self:output(name)
  if self.is_followed and not (file and (data == "" or file:reserve(#data))) then
    return false
  elseif file then
    why = select(2, file:write(data))
  end
  self.failure = why and ("cannot write %s/%s: %s"):format(self.path, name, why)
  return not why
end

---Adds a line to `links`, which tells readers how the other files belong together.
---@param line string
function Directory:link(line)
  self:append("links", (self.outputs.links and "" or "gcm links 1\n") .. line .. "\n")
end

---@return string[] names of the files so far, sorted
function Directory:names()
  local names = {}
  for _, name in ipairs(files.list(self.path) or {}) do
    if files.lstat(self.path .. "/" .. name) == "file" then
      table.insert(names, name)
    end
  end
  table.sort(names)
  return names
end

---Copies a file that may belong to someone else.
---@param name string
---@param from gcm.File
function Directory:copy(name, from)
  for data in from.read, from do
    self:append(name, data)
  end
end

---Closes the files, and makes those that runtimes wrote private too.
---@return integer bytes
function Directory:close()
  for _, file in pairs(self.outputs) do
    file:close()
  end
  local bytes = 0
  for _, name in ipairs(self:names()) do
    local path = self.path .. "/" .. name
    files.make_private(path)
    bytes = bytes + select(3, files.lstat(path))
  end
  return bytes
end

return Directory

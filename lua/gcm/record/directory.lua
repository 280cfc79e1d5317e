-- The directory that a recording goes to.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"

---@class gcm.RecordingDirectory
---@field path string absolute, as the command may change its working directory
---@field hooks string where the files that runtimes load are kept
---@field failure? string why a write failed
---@field private outputs table<string, gcm.File>
local Directory = {}
Directory.__index = Directory

local SAMPLES_HEADER = "gcm samples 1\n"

---Removes a file or a tree, without following links.
---@param path string
function Directory.remove(path)
  if files.lstat(path) == "directory" then
    for _, name in ipairs(files.list(path) or {}) do
      Directory.remove(path .. "/" .. name)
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
  elseif kind == "directory" and #(files.list(path) or { "unreadable" }) == 0 then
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
  local self = setmetatable({ path = absolute, hooks = absolute .. "/.hooks", outputs = {} }, Directory)
  files.make_directory(self.hooks)
  self:append("samples", SAMPLES_HEADER)
  return self
end

---Nothing is buffered, so all that was appended outlives the recorder.
---@param name string
---@param data string
function Directory:append(name, data)
  if self.failure then
    return
  end
  local file, why = self.outputs[name], nil ---@type gcm.File?, string?
  if not file then
    file, why = files.open(self.path .. "/" .. name, "create")
    self.outputs[name] = file
  end
  if file then
    why = select(2, file:write(data))
  end
  self.failure = why and ("cannot write %s/%s: %s"):format(self.path, name, why)
end

---Adds a line to `links`, which tells readers how the other files belong together.
---@param line string
function Directory:link(line)
  self:append("links", (self.outputs.links and "" or "gcm links 1\n") .. line .. "\n")
end

---Saves a file for a runtime to load, and returns its path.
---@param name string
---@param text string
---@return string
function Directory:add_hook(name, text)
  self:append(".hooks/" .. name, text)
  return self.hooks .. "/" .. name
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

-- A recording made of files, directories and pipes.
local failure = require "gcm.script.failure"
local files = require "gcm.native.files"
local native = require "gcm.native.engine"
local recording = require "gcm.native.recording"
local tables = require "gcm.util.tables"

---@class gcm.FileInput: gcm.RunInput
---@field traces string[]
---@field spooled table<string, gcm.File> copies of pipes
---@field unpacked table<string, gcm.Unpacked>
---@field siblings string[] the identities of files that it read without being given them
---@field most_events? integer to read
---@field has_pipe boolean
local FileInput = {}
FileInput.__index = FileInput

local FILE_LIMIT = 900
local ARCHIVE_DEPTH = 2

---@param trace string
---@return string
local function name_of(trace)
  return trace == "-" and "standard input" or trace
end

---Close it, whatever happens.
---@param traces string[]
---@return gcm.FileInput
function FileInput.new(traces)
  if #traces == 0 then
    failure.usage("there is no trace to read")
  end
  local name = name_of(traces[1]) .. (traces[2] and (" and %d more"):format(#traces - 1) or "")
  return setmetatable({ name = name, traces = traces, spooled = {}, unpacked = {} }, FileInput)
end

function FileInput:__close()
  for _, copy in pairs(self.spooled) do
    copy:close()
  end
  self.spooled = {}
  for _, unpacked in pairs(self.unpacked) do
    unpacked:__close()
  end
  self.unpacked = {}
end

---The files of a directory, in order. A recording keeps its report, hooks and symbols there.
---@param folder gcm.Folder
---@return gcm.Folder[] files each with its path and name
local function files_in(folder)
  local names, why = files.list(folder.path)
  if not names then
    local hint = tostring(why):find("denied")
        and "; a recording is private to whoever made it: `sudo chown -R` it"
      or ""
    return failure.input("%s: cannot open it: %s%s", folder.name, why, hint)
  end
  table.sort(names)
  local list = {}
  for _, name in ipairs(names) do
    if not name:find("^%.") and name ~= "report.html" and not name:find("^perf%-%d+%.map$") then
      table.insert(list, { path = folder.path .. "/" .. name, name = folder.name .. "/" .. name })
    end
  end
  return list
end

---Opens the traces among the files of some directories.
---@param name string of them all
---@param folders gcm.Folder[]
---@return boolean has_traces
---@return gcm.Folder[] others the files that are not read
local function open_folders(name, folders)
  local list = {}
  for _, folder in ipairs(folders) do
    tables.append(list, files_in(folder))
  end
  if #list > FILE_LIMIT then
    failure.input(
      "%s: has more than the limit of %d files for one recording; --each reads them as separate runs",
      name,
      FILE_LIMIT
    )
  end
  local has_traces = false
  local others = tables.filter(list, function(file)
    local outcome = files.stat(file.path) == "file" and recording.add_file(file.path, file.name, true)
    has_traces = has_traces or outcome == "opened"
    return outcome ~= "opened" and outcome ~= "already"
  end)
  return has_traces, others
end

---@param path string
---@return boolean
local function is_read(path)
  return tables.find(recording.describe().files, (select(2, files.stat(path)))) ~= nil
end

---Unpacks those of the files that are archives, once for all passes.
---@param key string
---@param list gcm.Folder[]
---@param parent string what to call the directory that holds their files
---@return gcm.Unpacked
function FileInput:unpack(key, list, parent)
  if not self.unpacked[key] then
    self.unpacked[key] = require("gcm.engine.unpacked").new()
    for _, file in ipairs(list) do
      if files.stat(file.path) == "file" then
        self.unpacked[key]:add(file.path, file.name, parent)
      end
    end
  end
  return self.unpacked[key]
end

---Reads directories as one recording. Archives in them are read only if there is nothing else, since
---they may be copies of what lies beside them.
---@param name string
---@param folders gcm.Folder[]
---@param depth integer how many archives they are inside
function FileInput:open_directories(name, folders, depth)
  local has_traces, others = open_folders(name, folders)
  if not has_traces then
    local unpacked = depth < ARCHIVE_DEPTH and self:unpack(depth .. ":" .. name, others, name)
    if unpacked and unpacked.folders[1] then
      return self:open_unpacked(name, unpacked, depth + 1)
    elseif depth > 0 then
      failure.input("%s: the archive holds no trace or GC log that gcm knows", name)
    end
    failure.input(
      "%s: the directory holds no trace or GC log that gcm knows; for a directory of "
        .. "recordings, use --each",
      name
    )
  end
  local skipped = {}
  for _, file in ipairs(others) do
    -- A packed part of a log is opened by that log, which may have come later.
    if not is_read(file.path) then
      table.insert(skipped, file.name:sub(#name + 2))
    end
  end
  if skipped[1] then
    table.insert(
      self.warnings,
      ("%s: skipped what is no trace: %s"):format(name, table.concat(skipped, ", "))
    )
  end
end

---@param name string
---@param unpacked gcm.Unpacked
---@param depth integer
function FileInput:open_unpacked(name, unpacked, depth)
  self:open_directories(name, unpacked.folders, depth)
  if unpacked.cut then
    recording.cut(unpacked.cut .. ": the archive is cut short, so files may be missing")
  end
end

---@param path string
---@param trace string as it was given
function FileInput:open_file(path, trace)
  local name = name_of(trace)
  local outcome, head = recording.add_file(path, name)
  if outcome ~= "foreign" then
    return
  end
  local unpacked = self:unpack(trace, { { path = path, name = name } }, name)
  if not unpacked.is_archive then
    failure.input("%s: at offset 0: %s", name, require("gcm.engine.refusals")(trace, head))
  end
  self:open_unpacked(name, unpacked, 1)
end

---A pipe can be read only once, so it is copied if a first pass may be needed.
---@param trace string
---@param settings gcm.Settings
---@return string path
function FileInput:rereadable(trace, settings)
  if not self.spooled[trace] then
    if self.follow or not (settings.by.iteration or self.traces[2]) then
      self.has_pipe = true
      return trace
    end
    local copy, why = native.spool(trace)
    self.spooled[trace] = copy
      or failure.input("%s: cannot copy it to a temporary file in TMPDIR: %s", name_of(trace), why)
  end
  return self.spooled[trace]:path()
end

---@param settings gcm.Settings
function FileInput:open(settings)
  self.warnings = {}
  self.has_pipe = false
  local given = {}
  for _, trace in ipairs(self.traces) do
    local kind, identity = files.stat(trace)
    kind = trace == "-" and "other" or kind
    given[identity] = true
    if kind == "directory" then
      local path = trace:gsub("(.)/+$", "%1")
      self:open_directories(path, { { path = path, name = path } }, 0)
    else
      self:open_file(kind == "other" and self:rereadable(trace, settings) or trace, trace)
    end
  end
  self.siblings = tables.filter(recording.describe().files, function(identity)
    return not given[identity]
  end)
end

---@return string
function FileInput:read()
  return recording.run(self.most_events)
end

return FileInput

-- A recording made of files, directories and pipes.
local failure = require "gcm.script.failure"
local files = require "gcm.native.files"
local native = require "gcm.native.engine"
local recording = require "gcm.native.recording"
local tables = require "gcm.util.tables"

---@class gcm.FileInput: gcm.RunInput
---@field traces string[]
---@field spooled table<string, gcm.File> copies of pipes
---@field siblings string[] the identities of files that it read without being given them
---@field most_events? integer to read
---@field has_pipe boolean
local FileInput = {}
FileInput.__index = FileInput

local FILE_LIMIT = 900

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
  return setmetatable({ name = name, traces = traces, spooled = {} }, FileInput)
end

function FileInput:__close()
  for _, copy in pairs(self.spooled) do
    copy:close()
  end
  self.spooled = {}
end

---@param name string
---@param head string
---@return string
local function refusal(name, head)
  if head == "" then
    return "the file is empty; was the recorder stopped before it wrote anything?"
  elseif name:lower():find("%.etl[x.]?%a*$") or head:find("^\2\0[\1\2]\xc0", 0x49) then
    return "this is a Windows ETW trace, which gcm does not read; record with EventPipe instead: "
      .. "dotnet-trace collect --profile gc-collect -- COMMAND"
  elseif head:find("^PK\3\4") or head:find("^BZh") or head:find("^\xfd7zXZ") then
    return "this is a zip, bzip2 or xz archive; unpack it first (gzip and zstd are read as they are)"
  elseif head:find('^%s*{%s*"format"') then
    return "this is a saved result or state, not a trace; `gcm compare` and `gcm merge` take those"
  end
  return "this is no trace or GC log that gcm knows (perf.data, trace.dat, their text forms, "
    .. ".nettrace, JFR, and JVM, Go and V8 logs and traces); `gcm record -- COMMAND` makes one"
end

---@param directory string
function FileInput:open_directory(directory)
  local names, why = files.list(directory)
  if not names then
    local hint = tostring(why):find("denied")
        and "; a recording is private to whoever made it: `sudo chown -R` it"
      or ""
    return failure.input("%s: cannot open it: %s%s", directory, why, hint)
  elseif #names > FILE_LIMIT then
    failure.input(
      "%s: has more than the limit of %d files for one recording; --each reads them as separate runs",
      directory,
      FILE_LIMIT
    )
  end
  table.sort(names)
  local opened, skipped = 0, {}
  for _, name in ipairs(names) do
    local path = directory:gsub("/+$", "") .. "/" .. name
    local kind = files.stat(path)
    local outcome = kind == "file" and recording.add_file(path, path)
    if outcome == "opened" then
      opened = opened + 1
    elseif outcome ~= "already" and name ~= ".hooks" and not name:find("^perf%-%d+%.map$") then
      table.insert(skipped, name)
    end
  end
  if opened == 0 then
    failure.input(
      "%s: the directory holds no trace or GC log that gcm knows; for a directory of "
        .. "recordings, use --each",
      directory
    )
  elseif skipped[1] then
    table.insert(
      self.warnings,
      ("%s: skipped what is no trace: %s"):format(directory, table.concat(skipped, ", "))
    )
  end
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
  self.warnings, self.has_pipe = {}, false
  local given = {}
  for _, trace in ipairs(self.traces) do
    local kind, identity = files.stat(trace)
    kind = trace == "-" and "other" or kind
    given[identity] = true
    if kind == "directory" then
      self:open_directory(trace)
    else
      local outcome, head =
        recording.add_file(kind == "other" and self:rereadable(trace, settings) or trace, name_of(trace))
      if outcome == "foreign" then
        failure.input("%s: at offset 0: %s", name_of(trace), refusal(trace, head))
      end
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

-- The folder that `gcm watch --save` fills. Each incident has a hidden file that says when it was
-- saved and which files gcm wrote, so nothing else is ever removed.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local tables = require "gcm.util.tables"

---@class gcm.Incidents
---@field path string
---@field private most_bytes number
---@field private most_count integer
local Incidents = {}
Incidents.__index = Incidents

Incidents.REPORT = "report.html"

local LIST = ".incident"
local UNFINISHED = "^%.(.+)%.saving%-(%d+)$"

---@param path string
---@param most_bytes number
---@param most_count integer
---@return gcm.Incidents?
---@return string? why not
function Incidents.open(path, most_bytes, most_count)
  path = path:gsub("(.)/+$", "%1")
  for parent_end in path:gmatch("[^/]()/") do
    files.make_directory(path:sub(1, parent_end - 1))
  end
  local _, why = files.make_directory(path)
  local kind = files.stat(path)
  if kind ~= "directory" then
    return nil, ("cannot save to %s: %s"):format(path, kind and "it is not a directory" or why)
  end
  local self = setmetatable({ path = path, most_bytes = most_bytes, most_count = most_count }, Incidents)
  self:recover()
  return self
end

---What a watch was saving when it was killed is a recording too, though one that is cut short.
---@private
function Incidents:recover()
  for _, entry in ipairs(files.list(self.path) or {}) do
    local name, pid = entry:match(UNFINISHED)
    if name and (not files.stat("/proc/" .. pid) or tonumber(pid) == processes.self().pid) then
      self:publish(self.path .. "/" .. entry)
    end
  end
end

---One incident takes at most half of the limit, and half of what is free on the disk.
---@return integer bytes
function Incidents:room()
  return math.floor(math.min(self.most_bytes, files.free_space(self.path) or math.huge) / 2)
end

---Makes the hidden folder that an incident is in until it is complete.
---@return string? path
---@return string? why not
function Incidents:begin()
  files.make_directory(self.path)
  local path = ("%s/.%s.saving-%d"):format(self.path, os.date("%Y%m%d-%H%M%S"), processes.self().pid)
  local made, why = files.make_directory(path)
  return made and path, why
end

---Gives an incident its name.
---@param hidden string what `begin` returned
---@return string? path
---@return string? why not
function Incidents:publish(hidden)
  local stem = hidden:match("[^/]*$"):match(UNFINISHED)
  local name, number = stem, 1
  while files.lstat(self.path .. "/" .. name) do
    number = number + 1
    name = ("%s-%d"):format(stem, number)
  end
  files.remove(hidden .. "/" .. LIST)
  local written = tables.append(files.list(hidden) or {}, { Incidents.REPORT, LIST })
  local header = ("gcm incident 1 %s %d\n"):format(name, processes.now("unix"))
  local list <close>, why = files.open(hidden .. "/" .. LIST, "create")
  if list then
    why = select(2, list:write(header .. table.concat(written, "\n") .. "\n"))
  end
  why = why or select(2, os.rename(hidden, self.path .. "/" .. name))
  return not why and self.path .. "/" .. name or nil, why
end

---@class gcm.SavedIncident
---@field path string
---@field time integer
---@field files string[]
---@field bytes integer

---@param folder string
---@param name string
---@return gcm.SavedIncident? nil unless gcm saved it under that name
local function examine(folder, name)
  local path = folder .. "/" .. name
  local list = files.lstat(path) == "directory" and proc.head(path .. "/" .. LIST) or ""
  local listed_name, time, names = list:match("^gcm incident 1 (%S+) (%d+)\n(.*)$")
  if listed_name ~= name then
    return nil
  end
  local incident = { path = path, time = tonumber(time), files = {}, bytes = 0 }
  for file in names:gmatch("[^\n/]+") do
    local kind, _, size = files.lstat(path .. "/" .. file)
    if kind == "file" then
      table.insert(incident.files, path .. "/" .. file)
      incident.bytes = incident.bytes + size
    end
  end
  return incident
end

---Removes the oldest incidents until the others fit the limits, beside one that is being saved.
---@param coming_bytes? integer the size of that one, if there is one
function Incidents:prune(coming_bytes)
  local saved, bytes = {}, coming_bytes or 0
  for _, name in ipairs(files.list(self.path) or {}) do
    table.insert(saved, (examine(self.path, name)))
  end
  table.sort(saved, function(a, b)
    return a.time > b.time
  end)
  for index, incident in ipairs(saved) do
    local count = coming_bytes and index + 1 or index
    bytes = bytes + incident.bytes
    if count > 1 and (count > self.most_count or bytes > self.most_bytes) then
      for _, path in ipairs(incident.files) do
        files.remove(path)
      end
      -- This fails, as it should, if someone has put a file of their own there.
      files.remove(incident.path)
    end
  end
end

return Incidents

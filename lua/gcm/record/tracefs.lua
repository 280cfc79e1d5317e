-- The kernel's descriptions of its tracepoints.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"

---@class gcm.Tracefs
---@field private root string
---@field private mount? gcm.File
local Tracefs = {}
Tracefs.__index = Tracefs

local PERF_TYPE_TRACEPOINT = 2

---Where it is not mounted, root gets a mount that only this process sees.
---@return gcm.Tracefs?
function Tracefs.find()
  for _, root in ipairs({ "/sys/kernel/tracing", "/sys/kernel/debug/tracing" }) do
    if proc.read_file(root .. "/events/header_page") then
      return setmetatable({ root = root }, Tracefs)
    end
  end
  local mount = files.private_mount("tracefs")
  return mount and setmetatable({ root = mount:path(), mount = mount }, Tracefs)
end

---@param name string a file under events/
---@return string?
function Tracefs:read(name)
  return proc.read_file(self.root .. "/events/" .. name)
end

---@class gcm.Tracepoint: gcm.SampledEvent
---@field system string
---@field format string

---@param name string such as "sched:sched_switch"
---@return gcm.Tracepoint?
function Tracefs:event(name)
  local system, event = name:match("^([%w_-]+):([%w_]+)$")
  local format = system and self:read(("%s/%s/format"):format(system, event))
  local id = format and math.tointeger(tonumber(format:match("\nID: (%d+)")))
  local tracepoint = { name = name, type = PERF_TYPE_TRACEPOINT, config = id, period = 1 }
  tracepoint.system, tracepoint.format = system, format
  return id and tracepoint
end

---@param pattern string a name, whose second part may hold `*`
---@return gcm.Tracepoint[]
function Tracefs:matching(pattern)
  local system, glob = pattern:match("^([%w_-]+):([%w_*]+)$")
  local names, found = system and files.list(self.root .. "/events/" .. system) or {}, {}
  table.sort(names)
  for _, name in ipairs(names) do
    if name:find("^" .. glob:gsub("%*", ".*") .. "$") then
      found[#found + 1] = self:event(system .. ":" .. name)
    end
  end
  return found
end

return Tracefs

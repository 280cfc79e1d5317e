-- Declares the events of a kernel trace's text as they turn up: it has no list of them.
local payload = require "gcm.sources.kernel_text.payload"

-- Longer lines are not read: the kernel prints at most a page, and patterns would take too long.
local events = { LINE_LIMIT = 8192 }

local COLUMNS_LIMIT = 256
local UNITS = { string = "text", number = "id", boolean = "boolean" }
local UNITS_BY_NAME = { period = "count", ip = "address", lost = "count", prev_state = "id" }

---@class gcm.KernelLayout
---@field emit gcm.Emit
---@field units table<string, gcm.FieldUnit>

---@class gcm.KernelEvents
---@field source gcm.Source
---@field layouts table<string, gcm.KernelLayout> the latest of each name
local Events = {}
Events.__index = Events

---@param source gcm.Source
---@return gcm.KernelEvents
function events.new(source)
  return setmetatable({ source = source, layouts = {} }, Events)
end

---@param layout gcm.KernelLayout
---@param fields table
---@return boolean
local function fits(layout, fields)
  local units = layout.units
  for key in pairs(fields) do
    if not units[key] then
      return false
    end
  end
  return true
end

---The function that emits events of this name with these fields.
---@param name string
---@param fields table
---@param counter? boolean
---@return gcm.Emit
function Events:emitter(name, fields, counter)
  local layout = self.layouts[name]
  if layout and fits(layout, fields) then
    return layout.emit
  end
  local units = counter and { period = "count", ip = "address" } or {}
  if layout then
    for key, unit in pairs(layout.units) do
      units[key] = unit
    end
  end
  for key, value in pairs(fields) do
    units[key] = type(value) == "number" and UNITS_BY_NAME[key] or UNITS[type(value)]
  end
  local emit = self.source:event(name, units, {
    counter = counter,
    auxiliary = name:find("^PERF_RECORD_") ~= nil,
    symbols = units.prev_state and { prev_state = payload.STATE_NAMES },
  })
  self.layouts[name] = { emit = emit, units = units }
  return emit
end

---Splits an event's line at its timestamp. A thread's name can hold anything, so the stamp is the
---first one that has valid columns to its left.
---@param line string
---@param columns table<string, any> what the text before a stamp means
---@return table? thread
---@return string? seconds
---@return integer? rest where the text after the stamp begins
function events.split(line, columns)
  local colon = line:find(":", 1, true)
  while colon and colon < COLUMNS_LIMIT and #line <= events.LINE_LIMIT do
    local before = line:sub(1, colon - 1)
    local first, _, seconds = before:find("%s(%d+%.%d+)$", -24)
    local thread = first and columns[before:sub(1, first - 1)]
    if thread then
      return thread, seconds, line:find("%S", colon + 1) or #line + 1
    end
    colon = line:find(":", colon + 1, true)
  end
end

---The text from `at` on, without spaces at either end.
---@param line string
---@param at integer
---@return string
function events.rest(line, at)
  local last = #line
  while line:byte(last) == 32 do
    last = last - 1
  end
  return line:sub(line:find("%S", at) or last + 1, last)
end

---Reports a line that holds no event if it looks like one, or if the file ends inside it.
---@param source gcm.Source
---@param line string
function events.reject(source, line)
  local _, whole = source:line()
  if line:find("%d%.%d%d%d%d%d%d+:") or line:find(" %[%d%d%d%] ") or not whole and line:find("%d") then
    source:unreadable()
  end
end

return events

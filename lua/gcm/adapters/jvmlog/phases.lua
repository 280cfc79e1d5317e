-- gc.phase: each pause and concurrent phase at the top, and below it what the log prints inside it.
local SEPARATOR = require("gcm.phases").SEPARATOR
local names = require "gcm.adapters.jvmlog.names"

-- HotSpot nests phases 6 deep, and no pause has this many; more means that ends were lost.
local DEPTH_LIMIT, PART_LIMIT, ID_LIMIT = 16, 10000, 64

-- Start lines that open nothing, like those of JDK 8's concurrent phases. The first has no end, and
-- Parallel prints the second before the start of its pause.
local WITHOUT_PARTS = { ["Concurrent Mark Abort"] = true, ["Pre Compact"] = true }

local EMITTED =
  { "runtime", "name", "level", "parent", "start", "duration", "concurrent", "collection", "domain" }

---@class gcm.jvmlog.Part
---@field path string[] the phases between the pause and this one
---@field name string
---@field start? integer
---@field duration integer

---@class gcm.jvmlog.OpenPhases
---@field concurrent string[] begun and not ended, outermost first
---@field paused? string[] the same inside a pause that has begun
---@field listed {name: string, indent: integer}[] the phases around the next one of an indented list
---@field parts gcm.jvmlog.Part[] waiting for their pause's record

---Ends a phase, and any inside it, and returns those around it.
---@param stack string[]
---@param name string
---@return string[]
local function leave(stack, name)
  for index = #stack, 1, -1 do
    if stack[index] == name then
      table.move(stack, #stack + 1, 2 * #stack, index)
      break
    end
  end
  return table.move(stack, 1, #stack, 1, {})
end

---@param open gcm.jvmlog.OpenPhases
---@param name string
---@param indent integer
---@return string[]
local function path_by_indent(open, name, indent)
  local listed, path = open.listed, leave(open.paused or {}, "")
  while #listed > 0 and (listed[#listed].indent >= indent or #listed > DEPTH_LIMIT) do
    table.remove(listed)
  end
  for _, outer in ipairs(listed) do
    table.insert(path, outer.name)
  end
  table.insert(listed, { name = name, indent = indent })
  return path
end

---@param a gcm.Adapter
---@param jvm gcm.jvmlog.Jvm
---@return gcm.jvmlog.OnPause
return function(a, jvm)
  local by_id, nested = {}, {}
  a:on("jvmlog.start", function()
    by_id, nested = {}, {}
  end)

  ---@param id integer?
  ---@return gcm.jvmlog.OpenPhases
  local function open_of(id)
    local slot = id and id % ID_LIMIT or -1
    if not by_id[slot] or by_id[slot].id ~= id then
      by_id[slot] = { id = id, concurrent = {}, listed = {}, parts = {} }
    end
    return by_id[slot]
  end

  local emit_phase = a:emitter("gc.phase", EMITTED)
  local function emit(number, path, name, start, duration, concurrent)
    local parent = path[2] and table.concat(path, SEPARATOR) or path[1]
    emit_phase("jvm", name, #path, parent, start, duration, concurrent, number, jvm.domain)
  end

  a:on("jvmlog.begin", function(e)
    local open, name = open_of(e.id), names.phases[e.name]
    if name:find("^Pause ") or name:find("^%a: Pause ") then
      open.paused = {}
    elseif WITHOUT_PARTS[name] or name:find("^concurrent%-") or name:find("^CMS%-") then
      return
    elseif not names.WHOLE_CYCLES[name] then
      local stack = open.paused or open.concurrent
      stack[math.min(#stack + 1, DEPTH_LIMIT)] = name
    end
  end)

  local function end_concurrent(e, name)
    local path = leave(open_of(e.id).concurrent, name)
    emit(e.id or jvm.numbers.of_cycle(), path, name, e.start, e.duration, true)
  end
  a:on("jvmlog.concurrent", function(e)
    local name = names.phases[e.name]
    if not names.WHOLE_CYCLES[name] then
      end_concurrent(e, name)
    end
  end)

  a:on("jvmlog.phase", function(e)
    local open, name, indent = open_of(e.id), e.name, e.indent
    if not open.paused and not indent and open.concurrent[1] then
      end_concurrent(e, name)
    elseif #open.parts < PART_LIMIT then
      local path = indent and path_by_indent(open, name, indent) or leave(open.paused or {}, name)
      local start = not indent and e.start or nil
      table.insert(open.parts, { path = path, name = name, start = start, duration = e.duration })
    end
  end)

  return function(e, meaning, number)
    local open = open_of(e.id)
    local parts = table.move(nested, 1, #nested, #open.parts + 1, open.parts)
    open.paused, open.listed, open.parts, nested = nil, {}, {}, {}
    for _, part in ipairs(parts) do
      table.insert(part.path, 1, meaning.name)
    end
    table.insert(parts, 1, { path = {}, name = meaning.name, start = e.start, duration = e.duration })
    if e.nested then
      nested = parts
      return
    end
    for _, part in ipairs(parts) do
      emit(number, part.path, part.name, part.start, part.duration, false)
    end
  end
end

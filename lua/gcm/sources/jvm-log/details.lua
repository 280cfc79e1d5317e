-- The lines inside a pause: the sizes of generations, and phases.
local messages = require "gcm.sources.jvm-log.messages"

local find, match = string.find, string.match

local MS = 1000000
local SPACES = { "DefNew", "ParNew", "PSYoungGen", "Tenured", "CMS", "ParOldGen", "PSOldGen" }

---@param unified gcm.jvmlog.Unified
local function read_spaces(unified)
  local s, log = unified.s, unified.log
  local bytes, region = log.bytes, nil
  local function add(line, from, id, name, before, after, size)
    local time = unified.time(line, from)
    log.add("space", { time = time, id = id, name = name, before = before, after = after, size = size })
  end

  for _, text in ipairs { "Heap Region Size: ", "Heap region size: " } do
    messages.on(s, text, function(line, at)
      region = bytes[line:sub(at + #text)]
    end, "jvmlog.space")
  end
  s:on(" regions: ", function(line, at)
    local id, from, rest = messages.find_id(line, at - 8)
    local name, before, after = match(line, "^(%a+) regions: (%d+)%->(%d+)", rest or #line)
    if name and region and region > 0 then
      add(line, from, id, name, s:number(before, region), s:number(after, region))
    end
  end, "jvmlog.space")
  for _, name in ipairs(SPACES) do
    s:on((") %s: "):format(name), function(line, at)
      local id, from, rest = messages.find_id(line, at)
      local before, after, size = match(line, "^%a+: (%d+%u)[%dK()]*%->(%d+%u)%((%d+%u)%)", rest or #line)
      if before then
        add(line, from, id, name, bytes[before], bytes[after], bytes[size])
      end
    end, "jvmlog.space")
  end
end

---"Phase 1: Mark live objects 11.814ms" follows a start line and is written as the phase ends. G1's
---"  Merge Heap Roots: 0.09ms" are written together, later, and nest by their indent.
---@param unified gcm.jvmlog.Unified
local function read_phases(unified)
  local s, log = unified.s, unified.log
  s:on(",start", function(line, at)
    local from, id, rest = match(line, "^,start *%] ()GC%((%d+)%) ()", at)
    if from then
      messages.begin(unified, line, s:number(id), from, rest)
    end
  end, "jvmlog.phase")
  messages.on(s, "ms", function(line)
    local from, id, indent, name, ms = match(line, "()GC%((%d+)%) ( *)(%u.*) ([%d.,]+)ms$")
    local duration = s:number(ms, MS)
    -- Other messages end in a time too; they hold further figures.
    if not duration or find(name, "[=,]") or find(name, "%f[%w]%d+[%u%% ]") then
      return
    end
    local is_listed = name:sub(-1) == ":"
    local fields = { time = unified.time(line, from), duration = duration, id = s:number(id) }
    fields.name, fields.indent = is_listed and name:sub(1, -2) or name, is_listed and #indent or nil
    log.add("phase", fields)
  end, "jvmlog.phase")
end

---@param unified gcm.jvmlog.Unified
return function(unified)
  read_spaces(unified)
  read_phases(unified)
end

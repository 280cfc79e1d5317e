-- The lines inside a pause: the sizes of generations, and phases.
local memo = require "gcm.util.memo"
local messages = require "gcm.sources.jvm-log.messages"

local find, match = string.find, string.match

local ID_SIZE = messages.ID_SIZE
local SPACES = { "DefNew", "ParNew", "PSYoungGen", "Tenured", "CMS", "ParOldGen", "PSOldGen" }

local is_word = memo(function(text)
  return find(text, "^%a+$") ~= nil
end)

---What the text before a time names, or false: other messages end in one too, and hold further figures.
---@type table<string, {name: string, indent: integer?}|false>
local phases = memo(function(text)
  local indent, name, colon = match(text, "^( *)(%u.-)(:?)$")
  if not name or find(name, "[=,]") or find(name, "%f[%w]%d+[%u%% ]") then
    return false
  end
  return { name = name, indent = colon ~= "" and #indent or nil }
end)

---@param count integer
---@param size integer
---@return integer? bytes nil if they are too many to count
local function times(count, size)
  return count <= math.maxinteger // size and count * size or nil
end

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
  local regions = s:template "{}{at}GC({int}) {text} regions: {int}->{int}"
  s:on(" regions: ", function(line, at)
    local from, id, name, before, after = regions(line, at - 8 - ID_SIZE)
    if from and region and region > 0 and is_word[name] then
      add(line, from, id, name, times(before, region), times(after, region))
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
  local start = s:template "] {at}GC({int}) {at}"
  s:on(",start", function(line, at)
    local from, id, rest = start(line, match(line, "^,start *()", at))
    if from then
      messages.begin(unified, line, id, from, rest)
    end
  end, "jvmlog.phase")
  local timed = s:template "{}{at}GC({int}) {text} {ms}ms{end}"
  s:on("ms", function(line)
    local from, id, text, duration = timed(line)
    local phase = phases[text]
    if phase then
      local time = unified.time(line, from)
      log.add(
        "phase",
        { time = time, duration = duration, id = id, name = phase.name, indent = phase.indent }
      )
    end
  end, "jvmlog.phase")
end

---@param unified gcm.jvmlog.Unified
return function(unified)
  read_spaces(unified)
  read_phases(unified)
end

-- The three forms in which V8 prints a collection, after the line's prefix.
local memo = require "gcm.util.memo"

local records = {}

local MS = 1000000

local NAMES = {
  s = "Scavenge",
  mc = "Mark-Compact",
  ms = "Mark-sweep",
  mmc = "Minor Mark-Compact",
  mms = "Minor Mark-Sweep",
}

---@class gcm.V8Record
---@field name string
---@field duration integer?
---@field reason string?
---@field heap_before integer?
---@field heap_after integer?
---@field heap_size integer?
---@field promoted integer?
---@field incremental integer? marking done in steps before the pause

local is_name = memo(function(text)
  return text:find("^%u[%a%- ()]*$") ~= nil
end)

local reasons = memo(function(text)
  -- Node 6 and older put it in brackets.
  return text:match("^ *%[([^]]+)%]") or text:match("^ *([^;(]*[^;( ])") or false
end)

---The templates of each source, and its record.
local shapes = setmetatable({}, { __mode = "k" })

---@param s gcm.Source
local function compile(s)
  shapes[s] = {
    sizes = s:template "{text} {mib} ({mib}) -> {mib} ({mib}) MB, {at}",
    pooled = s:template "pooled: {} MB, {at}",
    times = s:template "{ms} / {ms} ms{at}",
    old_time = s:template "{ms} ms{at}",
    record = {},
    steps = s:template "{}(+ {ms} ms in {}){at}",
    average = s:template "{}(average mu{}){at}",
  }
  return shapes[s]
end

---`--trace-gc`. It gives the same table each time, since a log has very many of these.
---@param s gcm.Source
---@param line string
---@param at integer
---@return gcm.V8Record?
local function plain(s, line, at)
  local shape = shapes[s] or compile(s)
  local name, before, _, after, size, times = shape.sizes(line, at)
  if not is_name[name] then
    return nil
  end
  local pause, _, rest = shape.times(line, shape.pooled(line, times) or times)
  if not pause then
    pause, rest = shape.old_time(line, times)
  end
  if not pause then
    return nil
  end
  local incremental, steps_end = shape.steps(line, rest)
  rest = steps_end or rest
  rest = shape.average(line, rest) or rest
  local record = shape.record
  record.name = name
  record.duration = pause
  record.reason = reasons[line:sub(rest)] or nil
  record.heap_before = before
  record.heap_after = after
  record.heap_size = size
  record.incremental = incremental
  return record
end

---@param line string
---@param key string with what leads up to its value
---@return string?
local function value_after(line, key)
  local _, last = line:find(key, 1, true)
  return last and line:match("^(%S+) ", last + 1)
end

---`--trace-gc-nvp`, as `key=value` pairs.
---@param s gcm.Source
---@param line string
---@return gcm.V8Record?
local function named_pairs(s, line)
  local kind = value_after(line, " gc=")
  local after = value_after(line, " total_size_after=") or value_after(line, " end_object_size=")
  if not (kind and after) then
    return nil
  end
  return {
    name = NAMES[kind] or kind,
    duration = s:number(value_after(line, " pause="), MS),
    heap_before = s:number(
      value_after(line, " total_size_before=") or value_after(line, " start_object_size=")
    ),
    heap_after = s:number(after),
    promoted = s:number(value_after(line, " promoted=")),
    incremental = s:number(value_after(line, " incremental="), MS),
  }
end

---@param line string
---@param key string
---@return string?
local function member(line, key)
  local _, last = line:find('"' .. key .. '":', 1, true)
  return last and (line:match('^"([^"]+)"', last + 1) or line:match("^([%d.]+)[,}]", last + 1))
end

---`--trace-gc-nvp` in newer versions: one flat JSON object.
---@param s gcm.Source
---@param line string
---@return gcm.V8Record?
local function object(s, line)
  local kind = member(line, "gc")
  local after = member(line, "end_object_size") or member(line, "total_size_after")
  if not (kind and after) then
    return nil
  end
  return {
    name = NAMES[kind] or kind,
    duration = s:number(member(line, "pause"), MS),
    reason = member(line, "reason"),
    heap_before = s:number(member(line, "start_object_size") or member(line, "total_size_before")),
    heap_after = s:number(after),
    promoted = s:number(member(line, "promoted")),
    incremental = s:number(member(line, "incremental"), MS),
  }
end

---The function that reads the record at `at`; nil for V8's other messages.
---@param line string
---@param at integer
---@return (fun(s: gcm.Source, line: string, at: integer): gcm.V8Record?)?
function records.reader(line, at)
  if line:find("^Scavenge%f[%A]", at) or line:find("^[%a ]*Mark%-[CSs]", at) then
    return plain
  elseif line:find("^pause=", at) then
    return named_pairs
  elseif line:find("^GC: {", at) then
    return object
  end
end

local STEPS = { scavenge = true, mark = true, clear = true, sweep = true, evacuate = true, finish = true }

---Calls `visit` with each step of the pause that an nvp record times, and with the steps' own parts.
---@param s gcm.Source
---@param line string
---@param visit fun(name: string, duration: integer, parent: string?)
function records.each_step(s, line, visit)
  for step, part, value in line:gmatch('[ "](%l+)%f[^%l](%.?[%l_]*)"?[=:](%d[%d.]*)') do
    local duration = STEPS[step] and not part:find("^_") and s:number(value, MS)
    if duration and duration > 0 then
      visit(step .. part, duration, part ~= "" and step or nil)
    end
  end
end

return records

-- The bracketed fields before a message of a unified log. Any subset may be there, always in this
-- order: time, utctime, uptime, timemillis, uptimemillis, timenanos, uptimenanos, hostname, pid,
-- tid, level, tags. Several look alike, and are told apart by their company.
local decorators = {}

local MS, SECOND = 1000000, 1000000000

-- No JVM has been up for this many milliseconds, and the wall clock passed it in 2001.
local UNIX_MILLIS = 10 ^ 12
-- A JVM names its collector within this time, and seldom starts as soon after its machine.
local START_UP = 5 * SECOND

-- The finest and steadiest first.
local CLOCKS = { "timenanos", "uptimenanos", "nanos", "uptime", "uptimemillis", "date", "timemillis" }

local SHAPES = {
  { kind = "date", pattern = "(%d%d%d%d%-%d%d%-%d%dT[%d:.,+Z-]+)", field = "{date}" },
  { kind = "uptime", pattern = "(%d+[.,]%d+)s", field = "{s}s", scale = SECOND },
  { kind = "uptimemillis", pattern = "(%d+)ms", field = "{ms}ms", scale = MS },
  { kind = "timenanos", pattern = "(%d+)ns", field = "{int}ns", scale = 1 },
  { kind = "number", pattern = "(%d+)", field = "{int}", scale = 1 },
}

---@class gcm.jvmlog.Decorator
---@field position integer
---@field text string
---@field field string in a template
---@field scale? integer nil for a date

---The texts in the brackets that end just before `at`; an application's output may precede them.
---@param line string
---@param at integer
---@return string[]
local function texts_before(line, at)
  local texts, reversed = {}, line:sub(math.max(1, at - 512), at - 1):reverse()
  local text, from = reversed:match("^ ?%]([^][]*)%[()")
  while text do
    table.insert(texts, 1, text:reverse():match("^ *(.-) *$"))
    text, from = reversed:match("^%]([^][]*)%[()", from)
  end
  return texts
end

---A line's decorators by name. `number` is a pid or a tid, and `nanos` either clock in ns.
---@param line string
---@param at integer where the message begins
---@return table<string, gcm.jvmlog.Decorator>
function decorators.read(line, at)
  local found = {}
  for position, text in ipairs(texts_before(line, at)) do
    for _, shape in ipairs(SHAPES) do
      local value, kind = text:match("^" .. shape.pattern .. "$"), shape.kind
      if value then
        if kind == "uptimemillis" and tonumber(value) > UNIX_MILLIS then
          kind = "timemillis"
        elseif kind == "timenanos" and found.timenanos then
          kind = "uptimenanos"
        elseif kind == "number" and found.number then
          kind, found.pid, found.number = "tid", found.number, nil
        end
        found[kind] = { position = position, text = value, field = shape.field, scale = shape.scale }
        break
      end
    end
  end
  return found
end

---@param s gcm.Source
---@param decorator gcm.jvmlog.Decorator?
---@return integer?
local function value_of(s, decorator)
  return decorator
    and (decorator.scale and s:number(decorator.text, decorator.scale) or s:date(decorator.text))
end

---@param s gcm.Source
---@param found table<string, gcm.jvmlog.Decorator>
---@param is_first boolean
local function settle_nanos(s, found, is_first)
  local nanos, uptime = value_of(s, found.timenanos), value_of(s, found.uptime or found.uptimemillis)
  if not nanos or found.uptimenanos then
    return
  elseif uptime and math.abs(nanos - uptime) < 2 * MS or not uptime and is_first and nanos < START_UP then
    found.uptimenanos, found.timenanos = found.timenanos, nil
  elseif not uptime and not is_first then
    found.nanos, found.timenanos = found.timenanos, nil
  end
end

---A template that reads the given decorators, after whatever an application left on the line.
---@param wanted table<integer, gcm.jvmlog.Decorator> by position
---@return string?
local function template_for(wanted)
  local parts, last = {}, 0
  for position in pairs(wanted) do
    last = math.max(last, position)
  end
  for position = 1, last do
    parts[position] = wanted[position] and wanted[position].field or ""
  end
  return parts[1] and "{}[" .. table.concat(parts, "{}][") or nil
end

---@class gcm.jvmlog.Layout
---@field read? fun(line: string): ... gives the stamp, then pid and tid or the lone number
---@field clock? string the decorator that gives the times
---@field stamp? integer of the line that the layout was learnt from
---@field uptime? integer the same
---@field unix? integer the same
---@field number? integer the same, if it has a lone number
---@field pid? integer the same
---@field tid? integer the same

---@param s gcm.Source
---@param line string
---@param at integer where the message begins
---@param is_first boolean whether the JVM wrote the line as it started
---@return gcm.jvmlog.Layout
function decorators.layout(s, line, at, is_first)
  local found = decorators.read(line, at)
  settle_nanos(s, found, is_first)
  local layout, wanted = {}, {}
  for _, name in ipairs(CLOCKS) do
    if not layout.clock and value_of(s, found[name]) then
      layout.clock, layout.stamp = name, value_of(s, found[name])
      wanted[found[name].position] = found[name]
    end
  end
  for _, name in ipairs { "pid", "tid", "number" } do
    if found[name] then
      wanted[found[name].position], layout[name] = found[name], value_of(s, found[name])
    end
  end
  local template = template_for(wanted)
  layout.read = template and s:template(template)
  layout.uptime = value_of(s, found.uptimenanos or found.uptime or found.uptimemillis)
  layout.unix = value_of(s, found.date or found.timemillis)
  return layout
end

---@param layout gcm.jvmlog.Layout
---@return gcm.SourceClock
function decorators.clock(layout)
  return {
    to_monotonic = layout.clock == "timenanos" and 0 or nil,
    to_unix = layout.unix and layout.unix - layout.stamp,
    unix_error = 2 * MS,
    advice = "add the decorators to -Xlog, as in -Xlog:gc*:file=gc.log:uptime,timenanos,pid,tid,level,tags",
  }
end

return decorators

-- Iterations marked by lines written to tracefs's trace_marker.
local gcm = require "gcm"
local marks = require "gcm.adapters.iteration.marks"
local memo = require "gcm.util.memo"
local tables = require "gcm.util.tables"

local PRINT = "ftrace:print"
local EDGES = { begin = "start", start = "start", ["end"] = "stop", stop = "stop" }

local text = {}

---@param e gcm.Event
---@return string
local function line_of(e)
  local line = gcm.field(e, "buf")
  return type(line) == "string" and line or ""
end

---Reads "parse ops=1000 warmup": a name, settings, and the word `warmup`.
---@param rest string
---@return gcm.IterationFacts
local function describe(rest)
  local fields, words = {}, {}
  for word in rest:gmatch("%S+") do
    local key, value = word:match("^(%a+)=(.*)$")
    if key then
      fields[key] = key == "name" and value or tonumber(value) or value == "true"
    elseif word == "warmup" then
      fields.warmup = true
    else
      table.insert(words, word)
    end
  end
  fields.name = fields.name or table.concat(words, " ")
  return marks.describe(fields, rawget)
end

---Lines such as "iteration begin parse" and "iteration end ops=1000".
---@param a gcm.Adapter
---@param marker gcm.IterationMarker
function text.follow_convention(a, marker)
  local meanings = memo(function(line)
    local family, word, rest = line:match("^%s*(%w*[Ii]teration)[ _/]?(%a+)(.*)$")
    local edge = word and EDGES[word:lower()]
    return edge and { edge = edge, family = family, facts = describe(rest) } or false
  end)
  a:on(PRINT, function(e)
    local meaning = meanings[line_of(e)]
    if meaning then
      -- The marker adds to the facts of a start, but only reads those of a stop.
      local facts = meaning.edge == "start" and tables.copy(meaning.facts) or meaning.facts
      marker[meaning.edge](marker, e, meaning.family, facts)
    end
  end)
end

---@param line string
---@param words string?
---@return string? rest nil unless the line begins with these whole words
local function after(line, words)
  if words and line:sub(1, #words) == words and not line:find("^%S", #words + 1) then
    return line:sub(#words + 1)
  end
end

---Lines that begin with what --iteration names.
---@param a gcm.Adapter
---@param marker gcm.IterationMarker
---@param first string
---@param second string?
function text.follow_named(a, marker, first, second)
  a:on(PRINT, function(e)
    local line = line_of(e)
    local starting, stopping = after(line, first), after(line, second)
    if stopping and (not starting or #stopping < #starting) then
      marker:stop(e, first, describe(stopping))
    elseif starting and second then
      marker:start(e, first, describe(starting))
    elseif starting then
      marker:whole(e, describe(starting))
    end
  end)
end

return text

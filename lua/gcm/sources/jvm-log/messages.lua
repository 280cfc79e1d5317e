-- What the readers of a unified log's messages share.
local messages = {}

local SPACE = (" "):byte()

-- "GC(id) y" is no longer than this.
messages.ID_SIZE = 24

---@param line string
---@param at integer
---@return boolean
function messages.follows_decorators(line, at)
  return line:sub(math.max(1, at - 2), at - 1) == "] "
end

---@param line string
---@return string without the spaces that an editor or a terminal may have left at its end
function messages.trimmed(line)
  return line:byte(-1) == SPACE and line:match("^.*%S") or line
end

---Like `s:on`, for handlers that look at a line's end.
---@param s gcm.Source
---@param text string
---@param handler gcm.LineHandler
---@param only_for? string
function messages.on(s, text, handler, only_for)
  s:on(text, function(line, at)
    handler(messages.trimmed(line), at)
  end, only_for)
end

---The id of the "GC(id) " that ends shortly before `at`, where it begins, and where it ends.
---@param line string
---@param at integer
function messages.find_id(line, at)
  local from, id, rest = line:match("()GC%((%d+)%) ()", math.max(at - messages.ID_SIZE, 1))
  return id and math.tointeger(tonumber(id)), from, rest
end

---@class gcm.jvmlog.Unified
---@field s gcm.Source
---@field log gcm.jvmlog.Records
---@field time fun(line: string, at: integer): integer?

---The start line of a pause or a phase, which has only its name.
---@param unified gcm.jvmlog.Unified
function messages.begin(unified, line, id, from, rest)
  if unified.log.wants.begin then
    local name = messages.trimmed(line):sub(rest)
    unified.log.add("begin", { time = unified.time(line, from), id = id, name = name })
  end
end

return messages

-- Turns a trace on from its description: files to load, and variables of the command's environment.
local tables = require "gcm.util.tables"

local described = {}

---Nothing is set unless every file could be written, since a runtime may fail without one.
---@param launch gcm.Launch
---@param description gcm.RuntimeDescription
---@param when_off? table<string, string> what some of the files hold once the recording has ended
function described.apply(launch, description, when_off)
  local session, hooks = launch.session, launch.hooks
  local function filled(text)
    -- ${traces} is a variable of the file's own language.
    return (text:gsub("%$?{%l+}", { ["{hooks}"] = hooks.path, ["{traces}"] = hooks.traces }))
  end
  for name, text in pairs(description.files or {}) do
    if not hooks:add(name, filled(text), (when_off or {})[name]) then
      session:say(("%s is not traced: cannot write to %s"):format(description.title, hooks.path))
      return
    end
  end
  local variables = description.environment or {}
  for _, name in ipairs(tables.sorted_keys(variables)) do
    local value = variables[name]
    if type(value) == "table" then
      session:prepend(name, filled(value.add), value.separator or " ")
    else
      session.environment[name] = filled(value)
    end
  end
end

---A file in the spool goes to the recording as it is. The first number in its name is its process.
---@param session gcm.RecordSession
---@param spooled gcm.SpooledFile
---@return gcm.SpoolReader
function described.read(session, spooled)
  local name = spooled.name:gsub("[^%w_.-]", "_"):gsub("^%.", "_")
  local pid = math.tointeger(tonumber(name:match("%d+"))) or 0
  local writer = session.traces:writer_of(spooled, pid < 1 << 31 and pid or 0)
  local append = session.traces:add(name, writer)
  return { take = append }
end

return described

-- The engine's questions as functions, for the command and the Lua module alike. Like an engine's
-- methods, each that fails returns nil, the message and the status.
local core = require "gcm.core"
local tables = require "gcm.util.tables"

local queries = {}

---@param engine gcm.Engine
---@param question string
---@param arguments string[]
---@param visit? fun(answer: any) sees every answer
---@return any the last answer
---@return string? why not
---@return integer? status
function queries.ask(engine, question, arguments, visit)
  local last
  local done, why, status = engine:query(question, arguments, function(answer)
    last = answer
    if visit then
      visit(answer)
    end
  end)
  return done and last, why, status
end

---A private directory that is removed with its scope.
---@return {path: string}?
---@return string? why not
---@return integer? status
function queries.scratch()
  local engine = core.new {}
  local path, why, status = queries.ask(engine, "scratch", {})
  local function remove()
    local _ <close> = engine
    queries.ask(engine, "scratch", { path })
  end
  return path and setmetatable({ path = path }, { __close = remove }), why, status
end

---The arguments of `queries.record` that add what an engine's metrics need.
---@param engine gcm.Engine
---@return string[]?
---@return string? why not
---@return integer? status
function queries.needs(engine)
  local needs, why, status = queries.ask(engine, "needs", {})
  local words = { needs and needs.stacks and "stacks" or nil }
  for _, event in ipairs(needs and needs.events or {}) do
    table.insert(words, "event=" .. event)
  end
  return needs and words, why, status
end

---Records on an engine of its own, so that the limits on scripts do not apply to the recording.
---@param words string[] each NAME or NAME=VALUE, as lua/gcm/engine/queries/record.lua reads them
---@param command string[]?
---@param say? fun(notice: string)
---@return gcm.Recorded?
---@return string? why not
---@return integer? status
function queries.record(words, command, say)
  local engine <close> = core.new {}
  local arguments = tables.append(tables.append(tables.copy(words), { "--" }), command)
  return queries.ask(engine, "record", arguments, function(answer)
    if answer.notice and say then
      say(answer.notice)
    end
  end)
end

return queries

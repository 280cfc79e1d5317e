-- The engine's own Lua: what the functions of gcm.h call.
package.loaded.gcm = require "gcm.script.api"

local failure = require "gcm.script.failure"
local library = require "gcm.script.library"
local recording = require "gcm.native.recording"
local session = require "gcm.engine.session"
local settings = require "gcm.engine.settings"
local states = require "gcm.result.state"
local tables = require "gcm.util.tables"

local engine = {}

local function end_pushed_run()
  if session.mode == "measuring" then
    require("gcm.engine.measuring.regions").close()
  end
  if session.mode ~= "reading" then
    require("gcm.engine.pushing").finish()
  end
end

---@param name string
---@param value? string
function engine.configure(name, value)
  settings.configure(session.settings, name, value)
end

---@param name string
---@param source? string
function engine.load(name, source)
  for _, metric in ipairs(library.load(name, source)) do
    if not tables.find(session.loaded, metric) then
      table.insert(session.loaded, metric)
    end
  end
  table.insert(session.loads, { name, source })
end

---@param traces string[] one recording
function engine.read(traces)
  end_pushed_run()
  session.add(require("gcm.engine.reading").state_of(traces, not session.state.runs[1]) or states.new())
end

---@param traces string[] a run each
function engine.read_each(traces)
  end_pushed_run()
  session.metrics()
  require("gcm.engine.reading").each(traces)
end

---@param name string
---@param saved string
function engine.merge(name, saved)
  end_pushed_run()
  local state, why = require("gcm.result.state_file").read(saved)
  session.add(state or failure.input("%s: %s", name, why))
end

---@param name string
---@param fields table
function engine.push(name, fields)
  if session.mode == "measuring" then
    require("gcm.engine.measuring.regions").push(name, fields)
  else
    session.mode = "pushing"
    require("gcm.engine.pushing").push(name, fields)
  end
end

---@param pid integer
---@param tid integer
---@return gcm.Meter
function engine.open_region(pid, tid)
  session.mode = "measuring"
  return require("gcm.engine.measuring.regions").open(pid, tid)
end

---@param words string[]
---@param ops integer
function engine.count(words, ops)
  session.mode = "measuring"
  require("gcm.engine.measuring.regions").evaluate()
  require("gcm.engine.measuring.command")(words, ops)
end

function engine.finish()
  session.result, session.finished = nil, nil
  if session.followed then
    session.add(require("gcm.engine.following").state())
  end
  end_pushed_run()
  local state = session.state
  session.state, session.siblings_read = states.new(), {}
  recording.interrupted(true)
  if not state.runs[1] and state.warnings[1] then
    failure.input(
      "no trace could be read:\n  %s",
      table.concat(state.warnings, "\n  ", 1, math.min(#state.warnings, 10))
    )
  elseif not state.runs[1] then
    failure.input("there is nothing to total: no trace was read and no event pushed")
  end
  require("gcm.engine.results").publish(state)
end

-- The questions of gcm_query, each with the module that answers it.
local QUESTIONS = {
  describe = "gcm.engine.queries.describe",
  doctor = "gcm.engine.queries.doctor",
  dump = "gcm.engine.queries.dump",
  events = "gcm.engine.queries.events",
  metrics = "gcm.engine.queries.metrics",
  needs = "gcm.engine.queries.needs",
  summary = "gcm.engine.queries.summary",
}

---@param question string
---@param arguments string[]
---@param answer fun(value: any) may be called more than once
function engine.query(question, arguments, answer)
  local module = QUESTIONS[question] or failure.usage("there is no question `%s`", question)
  end_pushed_run()
  require(module)(arguments, answer)
end

return engine

-- The engine's own Lua: what the functions of gcm.h call.
package.loaded.gcm = require "gcm.runtime.api"

local failure = require "gcm.runtime.failure"
local library = require "gcm.runtime.library"
local recording = require "gcm.native.recording"
local session = require "gcm.runtime.session"
local settings = require "gcm.runtime.settings"
local states = require "gcm.result.state"
local tables = require "gcm.tables"

local runtime = {}

local function end_pushed_run()
  local regions = package.loaded["gcm.runtime.counters.regions"]
  if regions then
    regions.close()
  end
  local pushing = package.loaded["gcm.runtime.pushing"]
  if pushing then
    pushing.finish()
  end
end

---@param name string
---@param value? string
function runtime.configure(name, value)
  settings.configure(session.settings, name, value)
end

---@param name string
---@param source? string
function runtime.load(name, source)
  for _, metric in ipairs(library.load(name, source)) do
    if not tables.find(session.loaded, metric) then
      table.insert(session.loaded, metric)
    end
  end
  table.insert(session.loads, { name, source })
end

---@param traces string[] one recording
function runtime.read(traces)
  end_pushed_run()
  session.add(require("gcm.runtime.reading").state_of(traces, not session.state.runs[1]) or states.new())
end

---@param traces string[] a run each
function runtime.read_each(traces)
  end_pushed_run()
  session.metrics()
  require("gcm.runtime.reading").each(traces)
end

---@param name string
---@param saved string
function runtime.merge(name, saved)
  end_pushed_run()
  local state, why = require("gcm.result.stored").read(saved)
  session.add(state or failure.input("%s: %s", name, why))
end

---@param name string
---@param fields table
function runtime.push(name, fields)
  local taker = package.loaded["gcm.runtime.counters.regions"] or require "gcm.runtime.pushing"
  taker.push(name, fields)
end

---@param pid integer
---@param tid integer
---@return gcm.Meter
function runtime.open_region(pid, tid)
  return require("gcm.runtime.counters.regions").open(pid, tid)
end

---@param words string[]
---@param ops integer
function runtime.count(words, ops)
  require("gcm.runtime.counters.regions").evaluate()
  require("gcm.runtime.counters.command")(words, ops)
end

function runtime.finish()
  session.result, session.finished = nil, nil
  local following = package.loaded["gcm.runtime.following"]
  if following and following.is_on() then
    session.add(following.state())
  end
  end_pushed_run()
  local state = session.state
  session.state, session.claimed = states.new(), {}
  recording.interrupted(true)
  if not state.runs[1] and state.warnings[1] then
    failure.input(
      "no trace could be read:\n  %s",
      table.concat(state.warnings, "\n  ", 1, math.min(#state.warnings, 10))
    )
  elseif not state.runs[1] then
    failure.input("there is nothing to total: no trace was read and no event pushed")
  end
  require("gcm.runtime.latest").publish(state)
end

---@param question string
---@param arguments string[]
---@param answer fun(value: any) may be called more than once
function runtime.query(question, arguments, answer)
  local module = "gcm.runtime.queries." .. tostring(question)
  if not require("gcm.native.files").load_embedded(module, {}) then
    failure.usage("there is no question `%s`", question)
  end
  end_pushed_run()
  require(module)(arguments, answer)
end

return runtime

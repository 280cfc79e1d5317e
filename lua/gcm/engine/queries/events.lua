-- The event types of a recording, with their counts and fields.
local FileInput = require "gcm.engine.file_input"
local collect = require "gcm.engine.collect"
local passes = require "gcm.engine.passes"
local recording = require "gcm.native.recording"
local session = require "gcm.engine.session"
local types = require "gcm.native.types"

---Adapters, and the sources of text, make only the events that something subscribes to.
---@param m gcm.Metric
local function want_every_event(m)
  m:sum("seen", "count"):observe("*", 1)
end

---@return table[]
local function list_types()
  local list, names = {}, types.matching("*")
  table.sort(names)
  for _, name in ipairs(names) do
    local supplied, _, count, origin = types.status(name)
    local fields = {}
    for _, field in ipairs(select(2, types.fields(name))) do
      if not field.absent then
        table.insert(fields, field)
      end
    end
    if supplied then
      table.insert(list, { name = name, origin = origin, count = count, fields = fields })
    end
  end
  return list
end

---@param traces string[] one recording
---@param answer fun(listing: table)
return function(traces, answer)
  local input <close> = FileInput.new(traces)
  local metric = { kind = "metric", name = "events", build = want_every_event, shipped = true }
  local evaluation <close> = passes.start(input, session.settings, { metric })
  evaluation:read()
  local info = recording.describe()
  local listing = { events = list_types(), start = info.start, partial = evaluation.partial }
  listing.wall = info.start and info.stop and info.stop - info.start
  listing.inputs, listing.warnings = collect.inputs(input)
  answer(listing)
end

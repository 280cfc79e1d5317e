-- Runs a metric given as the body of its function, in this process.
local gcm = require "gcm"

local scripts = {}

function scripts.metric(body)
  local source = ('local gcm = require "gcm" return gcm.metric("test", "A test", function(m) %s end)'):format(
    body
  )
  return gcm.script("test.lua", source)
end

-- `trace` is a path or a list of made-up events. Returns the result, or nil and the message.
function scripts.try(body, trace, options)
  return gcm.run({ scripts.metric(body) }, { type(trace) == "table" and gcm.events(trace) or trace }, options)
end

function scripts.run(...)
  return assert(scripts.try(...))
end

-- The message of a run that must fail.
function scripts.failure(...)
  local result, message = scripts.try(...)
  assert(not result, "the run did not fail")
  return message
end

-- A value in every scope but the total.
function scripts.per_scope(result, name)
  local values = {}
  for i = 2, #result.results do
    values[i - 1] = result:value(name, i)
  end
  return values
end

function scripts.pause(start, duration, fields)
  fields = fields or {}
  fields.event, fields.start, fields.duration = "gc.pause", start, duration
  return fields
end

return scripts

-- The events of a recording as JSON lines: answers {lines =} any number of times, then {warnings =}.
local FileFeed = require "gcm.runtime.file_feed"
local copies = require "gcm.runtime.copies"
local evaluate = require "gcm.runtime.evaluate"
local failure = require "gcm.runtime.failure"
local harvest = require "gcm.runtime.harvest"
local json = require "gcm.json"
local portable = require "gcm.runtime.portable"
local scopes = require "gcm.native.scopes"
local session = require "gcm.runtime.session"
local types = require "gcm.native.types"

local RANKS = { event = -6, time = -5, pid = -4, tid = -3, cpu = -2, comm = -1, args = 1, stack = 2 }
local LINES_PER_ANSWER = 256

---@param e table a live event
---@param known table<string, table<string, gcm.FieldInfo>> the fields of each type
---@return string
local function line_of(e, known)
  local copy = copies.copy(e)
  local fields = known[copy.event]
  for _, record in ipairs({ copy, rawget(copy, "args") }) do
    for name, value in next, type(record) == "table" and record or {} do
      if not fields or not (fields[name] or RANKS[name]) then
        fields = types.fields(copy.event)
        known[copy.event] = fields
      end
      local is_address = fields[name] and fields[name].unit == "address"
      if is_address or type(value) == "userdata" or (type(value) == "table" and name ~= "args") then
        record[name] = portable.value(value, is_address and "address" or nil)
      end
    end
  end
  return json.encode(copy, RANKS)
end

---@param arguments string[] globs, joined by line breaks; then the traces of one recording
---@param answer fun(part: {lines?: string, warnings?: string[]})
return function(arguments, answer)
  local lines, known = {}, {}
  local function flush()
    local full = lines
    lines = {}
    answer({ lines = full[1] and table.concat(full, "\n") .. "\n" })
  end
  ---@param m gcm.Metric
  local function build(m)
    for glob in (arguments[1] or "*"):gmatch("[^\n]+") do
      m:on(glob, function(e)
        lines[#lines + 1] = scopes.current() and line_of(e, known) or nil
        if #lines >= LINES_PER_ANSWER then
          flush()
        end
      end)
      m:flush(function()
        if not m:has(glob) then
          m:warn(("the trace has no %s events%s"):format(glob, failure.suggest(glob, types.matching("*"))))
        end
      end)
    end
  end
  local feed <close> = FileFeed.new(table.move(arguments, 2, #arguments, 1, {}))
  local evaluation <close> =
    evaluate.start(feed, session.settings, { { kind = "metric", name = "dump", build = build } })
  local _, why = failure.unless_bad_input(function()
    evaluation:read()
  end)
  flush()
  if why then
    failure.input("%s", why)
  end
  answer({ warnings = select(2, harvest.inputs(feed)) })
end

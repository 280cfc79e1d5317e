-- The events of a recording as JSON lines or a Chrome trace: answers {lines =} any number of times, then
-- {warnings =}.
local FileInput = require "gcm.engine.file_input"
local checks = require "gcm.script.checks"
local collect = require "gcm.engine.collect"
local copies = require "gcm.script.copies"
local definitions = require "gcm.script.definitions"
local failure = require "gcm.script.failure"
local json = require "gcm.json"
local passes = require "gcm.engine.passes"
local recording = require "gcm.native.recording"
local scopes = require "gcm.native.scopes"
local session = require "gcm.engine.session"
local tables = require "gcm.util.tables"
local types = require "gcm.native.types"
local where_of = require "gcm.script.where"

local LINES_PER_ANSWER = 256

---@class gcm.DumpEncoder
---@field EVENTS string the globs to take when none is given
---@field add fun(self, fields: table)
---@field finish fun(self): string? a warning

---@param put fun(line: string)
---@return gcm.DumpEncoder
local function json_lines(put)
  return {
    EVENTS = "*",
    add = function(_, fields)
      put(json.encode(fields, copies.JSON_ORDER))
    end,
    finish = function() end,
  }
end

---@param names string[] of types
---@param where? gcm.Where
local function check_where(names, where)
  for _, condition in ipairs(where_of.conditions(where)) do
    local why = checks.mismatch_in_all(names, condition)
    if why then
      failure.usage("--where: %s", why)
    end
  end
end

---@param globs string[]
---@param are_named boolean the user gave them, and so expects such events
---@param take fun(e: table)
---@return gcm.Defined
local function dumping_metric(globs, are_named, take)
  local where, left = session.settings.where, session.settings.limit or math.maxinteger
  local is_first = true
  local function handle(e)
    if left > 0 and scopes.current() then
      if is_first then
        is_first = false
        check_where({ e.event }, where)
      end
      take(e)
      left = left - 1
      if left == 0 then
        recording.stop()
      end
    end
  end
  ---@param m gcm.Metric
  local function build(m)
    for _, glob in ipairs(globs) do
      m:on(glob, where or {}, handle)
    end
    m:flush(function()
      if left == 0 then
        return
      end
      local names = {}
      for _, glob in ipairs(globs) do
        tables.append(names, types.matching(glob))
        if are_named and not m:has(glob) then
          local hint = definitions.events[glob] and "" or failure.suggest(glob, types.matching("*"))
          m:warn(("the trace has no %s events%s"):format(glob, hint))
        end
      end
      check_where(names, where)
    end)
  end
  return { kind = "metric", name = "dump", build = build, shipped = true }
end

---@param arguments string[] the format; globs, joined by line breaks; then the traces of one recording
---@param answer fun(part: {lines?: string, warnings?: string[]})
return function(arguments, answer)
  local lines, known = {}, {}
  local function flush()
    local full = lines
    lines = {}
    answer({ lines = full[1] and table.concat(full, "\n") .. "\n" })
  end
  local new_encoder = arguments[1] == "chrome" and require("gcm.engine.chrome").new or json_lines
  local encoder = new_encoder(function(line)
    lines[#lines + 1] = line
  end)
  local are_named, globs = arguments[2] ~= "", {}
  for glob in (are_named and arguments[2] or encoder.EVENTS):gmatch("[^\n]+") do
    table.insert(globs, glob)
  end
  local metric = dumping_metric(globs, are_named, function(e)
    encoder:add(copies.plain(e, known))
    if #lines >= LINES_PER_ANSWER then
      flush()
    end
  end)
  local input <close> = FileInput.new(table.move(arguments, 3, #arguments, 1, {}))
  local evaluation <close> = passes.start(input, session.settings, { metric })
  local _, why = failure.unless_bad_input(function()
    evaluation:read()
  end)
  local warning = encoder:finish()
  flush()
  if why then
    failure.input("%s", why)
  end
  local _, warnings = collect.inputs(input)
  warnings[#warnings + 1] = warning
  answer({ warnings = warnings })
end

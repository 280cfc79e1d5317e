-- The events of a recording as JSON lines or a Chrome trace: answers {lines =} any number of times, then
-- {warnings =}.
local FileInput = require "gcm.engine.file_input"
local collect = require "gcm.engine.collect"
local copies = require "gcm.script.copies"
local failure = require "gcm.script.failure"
local json = require "gcm.json"
local passes = require "gcm.engine.passes"
local scopes = require "gcm.native.scopes"
local session = require "gcm.engine.session"
local types = require "gcm.native.types"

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

---@param arguments string[] the format; globs, joined by line breaks; then the traces of one recording
---@param answer fun(part: {lines?: string, warnings?: string[]})
return function(arguments, answer)
  local lines, known = {}, {}
  local function flush()
    local full = lines
    lines = {}
    answer({ lines = full[1] and table.concat(full, "\n") .. "\n" })
  end
  local encoder = (arguments[1] == "chrome" and require("gcm.engine.chrome").new or json_lines)(
    function(line)
      lines[#lines + 1] = line
    end
  )
  local globs = arguments[2] ~= "" and arguments[2]
  ---@param m gcm.Metric
  local function build(m)
    for glob in (globs or encoder.EVENTS):gmatch("[^\n]+") do
      m:on(glob, function(e)
        if scopes.current() then
          encoder:add(copies.plain(e, known))
        end
        if #lines >= LINES_PER_ANSWER then
          flush()
        end
      end)
      m:flush(function()
        if globs and not m:has(glob) then
          m:warn(("the trace has no %s events%s"):format(glob, failure.suggest(glob, types.matching("*"))))
        end
      end)
    end
  end
  local input <close> = FileInput.new(table.move(arguments, 3, #arguments, 1, {}))
  local metric = { kind = "metric", name = "dump", build = build, shipped = true }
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

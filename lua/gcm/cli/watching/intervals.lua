-- Closes the intervals of `gcm watch` when they are due, and shows each result.
local Output = require "gcm.cli.output"
local Rows = require "gcm.cli.watching.rows"
local console = require "gcm.cli.console"
local engines = require "gcm.cli.engine"
local flags = require "gcm.cli.flags"
local formats = require "gcm.formats"
local results = require "gcm.cli.results"
local system = require "gcm.system"

---@alias gcm.Show fun(is_last: boolean)

---@class gcm.Intervals
---@field seconds number the length of one
---@field due number when the open one ends, by `system.seconds`
---@field left number how many results are still wanted
---@field is_for_programs boolean whether standard output has JSON
---@field private engine gcm.Engine
---@field private show gcm.Show
---@field private warned table<string, true>
local Intervals = {}
Intervals.__index = Intervals

---Says a thing once, also if its figures or the recording's directory have changed since.
---@param warning string
function Intervals:warn(warning)
  local kind = warning:gsub("%d[%d,.]*", "")
  if not self.warned[kind] then
    console.warn { warning }
  end
  self.warned[kind] = true
end

---Each result replaces the file as a whole.
---@param engine gcm.Engine
---@param args table
---@return gcm.Show
local function show_in_file(engine, args)
  return function()
    local output <close> = Output.open(args.output)
    console.check(engine:write(args.format, output:writer()))
    output:commit()
  end
end

---@param engine gcm.Engine
---@param output gcm.Output
---@return gcm.Show
local function show_as_json_lines(engine, output)
  return function()
    local parts = {}
    console.check(engine:write("json", function(part)
      table.insert(parts, part)
    end))
    output:writer()(table.concat(parts):gsub("\n *", "") .. "\n")
    output:commit()
  end
end

---@param engine gcm.Engine
---@param output gcm.Output
---@return gcm.Show
local function show_as_rows(engine, output)
  local rows = Rows.new(output:page(), output:terminal_width())
  return function(is_last)
    console.check(engine:walk(function(result)
      rows:add(result, is_last)
    end))
    output:commit()
  end
end

---Checks the flags before anything is waited for.
---@param engine gcm.Engine
---@param args table
---@return gcm.Intervals
function Intervals.new(engine, args)
  local self = setmetatable({
    engine = engine,
    seconds = flags.time("--every", args.every or "5s") / 1e9,
    left = flags.whole_number("--count", args.count, 1) or math.huge,
    due = 0,
    is_for_programs = false,
    warned = {},
  }, Intervals)
  local output <close> = results.prepare(engine, args)
  local format = formats.named(args.format).name
  if args.output and args.output ~= "-" then
    self.show = show_in_file(engine, args)
  elseif format == "json" then
    self.show = show_as_json_lines(engine, output)
    self.is_for_programs = true
  elseif format == "text" then
    self.show = show_as_rows(engine, output)
  else
    console.stop(console.USAGE, ("watch prints text or json; for %s, name a file with -o"):format(format))
  end
  return self
end

---@param is_last boolean
function Intervals:close(is_last)
  self.due = math.max(self.due + self.seconds, system.seconds() + self.seconds / 2)
  self.left = self.left - 1
  console.check(self.engine:finish())
  local is_shown, problem = pcall(self.show, is_last)
  ---@cast problem any
  if not is_shown then
    -- A full disk costs a result, not the watch. A closed pipe comes without a message.
    local message = type(problem) == "table" and problem.message or ""
    if is_last or not message:find("^cannot write ") then
      error(problem, 0)
    end
    self:warn(message)
  end
  for _, warning in ipairs(engines.ask(self.engine, "summary", {}).warnings) do
    self:warn(warning)
  end
  collectgarbage()
  system.trim_memory()
end

return Intervals

-- `gcm.source`, and what engine/sources/text/ asks about the formats that it has defined.
local definitions = require "gcm.script.definitions"
local failure = require "gcm.script.failure"
local library = require "gcm.script.library"
local tables = require "gcm.util.tables"

local text_source = {}

local OPTIONS = {
  detect = "function",
  lines = "table",
  order = "function",
  rank = "string",
  stamps = "table",
  single_lines = "boolean",
}
local RANKS = { trace = true, log = true, probes = true, none = true }

---@class gcm.TextFormat: gcm.Definition, gcm.SourceOptions
---@field build fun(s: gcm.Source, detected: any)

local each_format = library.sources --[[@as fun(): fun(): gcm.TextFormat?]]

---@param name string
---@param options table
local function check_options(name, options)
  for key, value in pairs(options) do
    failure.expect(
      OPTIONS[key],
      "the source %s has no option `%s`; there are detect, lines, order, rank, single_lines, stamps",
      name,
      key
    )
    failure.expect(type(value) == OPTIONS[key], "the option `%s` must be a %s", key, OPTIONS[key])
  end
  failure.expect(options.detect, "the source %s needs the option `detect`, which recognises a line", name)
  failure.expect(RANKS[options.rank or "log"], "the rank of a source is trace, log, probes or none")
  for _, text in ipairs(options.lines or {}) do
    failure.expect(type(text) == "string", "the option `lines` lists plain texts")
  end
  for _, shape in ipairs(options.stamps or {}) do
    failure.expect(
      type(shape) == "table" and type(shape[1]) == "string",
      "the option `stamps` lists templates, each with the roles of its values"
    )
  end
end

---@param name string
---@param options gcm.SourceOptions
---@param build? fun(s: gcm.Source, detected: any)
---@return gcm.TextFormat
function text_source.define(name, options, build)
  failure.expect(type(options) == "table", "gcm.source takes a name, {detect = ...} and a function")
  local parser = options.parser
  if parser then
    build = function() end
    options = require("gcm.native.parsers")[name]
    failure.expect(options, "gcm has no parser of its own for the source %s", name)
  end
  check_options(name, options)
  local format = { kind = "source", name = name, build = build, parser = parser }
  for key in pairs(OPTIONS) do
    format[key] = options[key]
  end
  return definitions.add(format) --[[@as gcm.TextFormat]]
end

---The `lines` of all formats together.
---@return {lines: string[]}
function text_source.all()
  local lines = {}
  for format in each_format() do
    tables.append(lines, format.lines)
  end
  return { lines = lines }
end

---@param format gcm.TextFormat
---@param line string
---@return boolean
local function asks_for(format, line)
  for _, text in ipairs(format.lines or { "" }) do
    if line:find(text, 1, true) then
      return true
    end
  end
  return false
end

---@param line string
---@param is_late boolean past the file's head
---@return gcm.TextFormat?
---@return any detected
function text_source.recognise(line, is_late)
  for format in each_format() do
    local detected = (format.lines or not is_late) and asks_for(format, line) and format.detect(line)
    if detected then
      return format, detected
    end
  end
end

---@param format gcm.TextFormat
---@param line string
---@return number?
function text_source.position(format, line)
  return asks_for(format, line) and format.order(line) or nil
end

---@param fields table<string, gcm.FieldUnit>
---@param options gcm.RawEventOptions?
---@return string[] fields each "name:unit"
---@return [string, integer, string][] symbols
---@return boolean? auxiliary
---@return boolean? counter
function text_source.describe_event(fields, options)
  options = options or {}
  local list, symbols = {}, {}
  for name, unit in pairs(fields) do
    table.insert(list, ("%s:%s"):format(name, unit))
  end
  table.sort(list)
  for field, names in pairs(options.symbols or {}) do
    for value, name in pairs(names) do
      table.insert(symbols, { tostring(field), math.tointeger(value) or 0, tostring(name) })
    end
  end
  return list, symbols, options.auxiliary, options.counter
end

return text_source

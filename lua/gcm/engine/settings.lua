-- What gcm_configure sets: the flags of `gcm run`, checked and parsed.
local failure = require "gcm.script.failure"
local tables = require "gcm.util.tables"
local units = require "gcm.util.units"

---@alias gcm.Instant {elapsed?: integer, text: string} without `elapsed`, the text is a date or a time of day

---@class gcm.Settings
---@field by {process?: boolean, iteration?: boolean, window?: integer}
---@field pids integer[]
---@field set table<string, string>
---@field budgets gcm.Budget[]
---@field thread? {pid: integer, tid: integer} of another process, which regions count
---@field given string[][] every call so far, to set up further engines alike
---@field from? gcm.Instant
---@field to? gcm.Instant
---@field warmup? integer
---@field jobs? integer
---@field width? integer
---@field rows? integer
---@field iteration? string
---@field symfs? string
---@field table? string
---@field better? string
---@field counters? string[] what gcm_begin and gcm_count count
---@field name? string of the iterations that they make
---@field command_to_stderr? boolean
---@field where? gcm.Where the events that the question `dump` gives
---@field limit? integer and how many of them
---@field strict? boolean
---@field continued? boolean each trace that is followed goes on from the one before
---@field allow_loss? boolean
---@field color? boolean
---@field charts? boolean the result will be drawn
---@field brief? boolean the result will only be shown, so it keeps only the rows that are
---@field labels? table<string, string> for every series of OpenMetrics
---@field full? boolean the text of a report has every table
---@field report? boolean leave out the metrics that the trace cannot supply
---@field report_metrics? gcm.Defined[] to run when none is loaded

local settings = {}


---@return gcm.Settings
function settings.new()
  return { by = {}, pids = {}, set = {}, budgets = {}, given = {} }
end

---@param name string
---@param value string
---@param least integer
---@return integer
local function whole_number(name, value, least)
  local number = value:match("^%d+$") and math.tointeger(tonumber(value))
  if not number or number < least or number >= 1 << 31 then
    failure.usage("--%s takes a whole number from %d up, not `%s`", name, least, value)
  end
  return number --[[@as integer]]
end

---@param value string
---@return integer? ns
local function length_of_time(value)
  local amount, unit = units.parse(value)
  return amount and (unit == "ns" or amount == 0) and amount >= 0 and math.tointeger(amount) or nil
end

---@alias gcm.Setter fun(all: gcm.Settings, value: string, name: string)

---@type gcm.Setter
local function set_instant(all, value, name)
  local instant = { elapsed = length_of_time(value), text = value }
  if not instant.elapsed and not require("gcm.script.instants").unix(value, {}) then
    failure.usage("--%s takes a time such as 12.5s, 14:05:00 or 2026-01-31T14:05:00Z, not `%s`", name, value)
  end
  all[name] = instant
end

---@type gcm.Setter
local function set_text(all, value, name)
  all[name] = value
end

---@type gcm.Setter
local function set_switch(all, value, name)
  all[name:gsub("-", "_")] = value ~= "no" and value ~= "false" and value ~= "0"
end

---@param least integer
---@return gcm.Setter
local function number_from(least)
  return function(all, value, name)
    all[name] = whole_number(name, value, least)
  end
end

---@type table<string, gcm.Setter>
local SETTERS = {
  from = set_instant,
  to = set_instant,
  warmup = number_from(0),
  jobs = number_from(1),
  width = number_from(1),
  rows = number_from(1),
  limit = number_from(1),
  iteration = set_text,
  symfs = set_text,
  table = set_text,
  name = set_text,
  ["command-to-stderr"] = set_switch,
  strict = set_switch,
  continued = set_switch,
  ["allow-loss"] = set_switch,
  color = set_switch,
  charts = set_switch,
  brief = set_switch,
  full = set_switch,
}

function SETTERS.by(all, value)
  for part in (value .. ","):gmatch("%s*(.-)%s*,") do
    local window = length_of_time(part)
    if part == "process" or part == "iteration" then
      all.by[part] = true
    elseif window and window > 0 then
      all.by.window = window
    else
      failure.usage("--by takes process, iteration or a length of time such as 1s, not `%s`", part)
    end
  end
end

function SETTERS.pid(all, value, name)
  for part in (value .. ","):gmatch("%s*(.-)%s*,") do
    table.insert(all.pids, whole_number(name, part, 0))
  end
end

function SETTERS.set(all, value)
  local name, given = value:match("^([^=]+)=(.*)$")
  if not name then
    failure.usage("--set takes NAME=VALUE, not `%s`", value)
  end
  all.set[name] = given
end

function SETTERS.label(all, value)
  local name, given = value:match("^(%a[%w_]*)=(.+)$")
  if not name or name == "le" or name == "quantile" then
    failure.usage("--label takes NAME=VALUE, such as service=web, not `%s`", value)
  end
  all.labels = all.labels or {}
  all.labels[name] = given
end

---@param word string
---@return gcm.Scalar
local function operand(word)
  local quoted = word:match('^"(.*)"$') or word:match("^'(.*)'$")
  if quoted then
    return quoted
  elseif word == "true" or word == "false" then
    return word == "true"
  end
  return tonumber(word) or units.parse(word) or word
end

local OPERATORS = { ["="] = "==", ["=="] = "==", ["!="] = "~=", ["~="] = "~=" }

function SETTERS.where(all, value)
  all.where = all.where or {}
  local field, sign, word = value:match("^%s*([^%s<>=!~]+)%s*([<>=!~]+)%s*(%S.-)%s*$")
  if not field or not (OPERATORS[sign] or sign:find("^[<>]=?$")) then
    failure.usage("--where takes one condition such as 'duration > 10ms' or 'comm == java', not `%s`", value)
  elseif word:find("^[^\"']- and %S+%s*[<>=!~]") then
    failure.usage("--where takes one condition; give it again for each further one")
  end
  -- A bound keeps its unit, which is then checked against the field's.
  local parts = { OPERATORS[sign] or sign, word } ---@type any[]
  if OPERATORS[sign] then
    parts[2] = operand(word)
  end
  all.where[field] = tables.append(all.where[field] --[[@as table?]] or {}, parts)
end

function SETTERS.budget(all, value)
  local budget, why = require("gcm.result.budget").parse(value)
  table.insert(all.budgets, budget or failure.usage("%s", why))
  if budget and budget.iteration then
    all.by.iteration = true
  end
end

function SETTERS.counters(all, value)
  local groups, why = require("gcm.counters.names").parse { value }
  all.counters = groups and (all.counters or {}) or failure.usage("%s", why)
  table.insert(all.counters, value)
end

function SETTERS.thread(all, value, name)
  local pid, tid = value:match("^([^/]*)/?(.*)$")
  all.thread = { pid = whole_number(name, pid, 1), tid = whole_number(name, tid, 1) }
end

function SETTERS.better(all, value)
  all.better = (value == "lower" or value == "higher") and value
    or failure.usage("--better takes lower or higher")
end

function SETTERS.report(all)
  all.report = true
  all.report_metrics = require "gcm.engine.report_metrics"(settings.new())
end

---@param all gcm.Settings
---@param name string
---@param value? string
function settings.configure(all, name, value)
  local setter = SETTERS[name]
  if not setter then
    failure.usage("there is no setting `%s`%s", name, failure.suggest(name, tables.sorted_keys(SETTERS)))
  end
  setter(all, value or "", name)
  table.insert(all.given, { name, value or "" })
end

return settings

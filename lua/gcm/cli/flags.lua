-- Flags that several commands have, and the values of flags. A reader gives nil for a flag that was
-- not given, and stops the command on a wrong value.
local console = require "gcm.cli.console"

local flags = {}

---@param parser table
function flags.define_output(parser)
  parser:option("-o --output", "Write to this file, whole or not at all."):argname("FILE")
end

---@param parser table
function flags.define_text_or_json(parser)
  parser:option("--format", "For people, or for programs."):choices({ "text", "json" })
end

---@param parser table
function flags.define_iteration(parser)
  parser:option("--iteration", "The event, or two, that mark an iteration."):argname("TYPE[,STOP]")
end

---@param flag string
---@param given? string
---@param wanted string what the flag takes, in words
---@param accepts fun(value: number, unit: string?): any
---@return number?
local function quantity(flag, given, wanted, accepts)
  if not given then
    return nil
  end
  local value, unit = require("gcm.util.units").parse(given)
  console.check(value and accepts(value, unit), ("%s takes %s, not `%s`"):format(flag, wanted, given))
  return value
end

---@param flag string
---@param given? string
---@return number? ns
function flags.time(flag, given)
  return quantity(flag, given, "a time such as 30s", function(value, unit)
    return unit == "ns" and value > 0 and value < 1 << 62
  end)
end

---@param flag string
---@param given? string
---@return number? bytes
function flags.size(flag, given)
  return quantity(flag, given, "a size such as 256MiB", function(value, unit)
    return unit == "bytes" and value > 0 and value < 1 << 62
  end)
end

---@param flag string
---@param given? string
---@return number?
function flags.share(flag, given)
  return quantity(flag, given, "a share such as 5% or 0.05", function(value, unit)
    return value >= 0 and (unit == "ratio" or (not unit and value <= 1))
  end)
end

---@param flag string
---@param given? string
---@param least integer
---@return integer?
function flags.whole_number(flag, given, least)
  local number = quantity(flag, given, ("a whole number from %d up"):format(least), function(value, unit)
    return (unit or "count") == "count" and math.tointeger(value) and value >= least
  end)
  return number and math.tointeger(number)
end

---@param given string
---@return string
function flags.pid(given)
  console.check(given:find("^[1-9]%d*$") and #given < 10, ("-p takes one process id, not `%s`"):format(given))
  return given
end

return flags

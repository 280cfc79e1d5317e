-- The lines of `perf script`: an event's own, and those of its stack.
local events = require "gcm.sources.kernel_text.events"
local payload = require "gcm.sources.kernel_text.payload"
local records = require "gcm.sources.perf-script.records"

local lines = {}

---@param digits string?
---@return integer?
local function id(digits)
  local number = digits and #digits < 10 and math.tointeger(tonumber(digits))
  return number and number >= 0 and number or nil
end

---The columns before the stamp: `comm`, then `tid` or `pid/tid`, then maybe `[cpu]` and `misc`.
---@param text string
---@return gcm.SourceHeader?
function lines.columns(text)
  text = text:match("^(.*[%d%]])%s+[KUHGgMESp]+%s*$") or text
  local rest, cpu = text:match("^(.*)%s%[(%-?%d+)%]%s*$")
  rest = " " .. (rest or text)
  local comm, pid, tid = rest:match("^(.*)%s(%-?%d+)/(%-?%d+)%s*$")
  if not comm then
    comm, tid = rest:match("^(.*)%s(%-?%d+)%s*$")
  end
  if not comm then
    return nil
  end
  comm = comm:match("^%s*(.-)%s*$")
  -- perf calls a thread whose name it doesn't know ":TID".
  local named = comm ~= "" and comm ~= ":" .. tid
  return { comm = named and comm or nil, pid = id(pid), tid = id(tid), cpu = id(cpu) }
end

---`address symbol+0x1f (module)`, of which all but the address can be left out.
---@param text string
---@return {name: string, address: integer?}?
function lines.frame(text)
  local address, rest = text:match("^%s*(%w+)%s*(.*)")
  if not address then
    return nil
  end
  local name, module = (" " .. rest):match("^ ?(.-) (%b())%s*$")
  name = (name or rest):gsub("%+0x%x+%s*$", "")
  if name == "" or name == "[unknown]" then
    module = module and module ~= "([unknown])" and module:match("([^/(]*)%)$")
    name = (module and module .. "+0x" or "0x") .. address
  end
  return { name = name, address = tonumber(address, 16) }
end

---Tells `sched:sched_switch` from `cycles:u`.
---@param name string
---@return string? name without the terms that it was recorded with
local function tracepoint(name)
  local system, event = name:match("^([%w_-]+):([%w_]+)")
  if system and system ~= "mem" and not event:find("^[ukhIGHpPSDWebR]+$") then
    return system .. ":" .. event
  end
end

---@class gcm.PerfScriptEvent
---@field name string
---@field fields table? nil if they are damaged
---@field counter boolean?
---@field place string? the sampled address and its symbol, where they end the line

---Reads what follows the stamp. Gives nothing for records that gcm has no use for.
---@param line string
---@param at integer
---@return gcm.PerfScriptEvent?
function lines.event(line, at)
  local record, text = line:match("^(PERF_RECORD_[%u%d_]+)(.*)", at)
  if record then
    return records[record] and { name = record, fields = records[record](text) }
  end
  local period, name_at = line:match("^(%d+)%s+()", at)
  local name, after = line:match("^(%w%S*):%f[%s\0]()", name_at or at)
  if not name then
    return { name = "" }
  end
  local traced, rest = tracepoint(name), events.rest(line, after)
  if not traced then
    local place = rest:find("^%x+%f[%s\0]") and rest or nil
    local fields = { period = math.tointeger(tonumber(period)) }
    return { name = name, counter = true, fields = fields, place = place }
  end
  local own, place
  if rest:byte(-1) == 41 then -- ")"
    own, place = rest:match("^(.-)%s+(%x%x%x%x+ %S.* %([/%[].*%))$")
  end
  return { name = traced, fields = payload.read(traced, own or rest), place = place }
end

return lines

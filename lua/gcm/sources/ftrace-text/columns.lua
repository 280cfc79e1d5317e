-- The columns of an ftrace line that say which thread it is about.
local events = require "gcm.sources.kernel_text.events"

local columns = {}

local COMM_WIDTH = 16

-- The third flag tells what was running: the bits of `common_flags` for an interrupt, a soft
-- interrupt and an NMI.
local CONTEXTS = { ["."] = 0, h = 0x08, s = 0x10, H = 0x18, z = 0x40, Z = 0x48 }

---@param digits string?
---@return integer?
function columns.id(digits)
  return digits and #digits < 10 and math.tointeger(tonumber(digits)) or nil
end

---The columns before the stamp: maybe `instance:`, `comm-tid`, maybe `(tgid)`, `[cpu]`, maybe flags.
---@param text string
---@return {header: gcm.SourceHeader, context: integer?}?
function columns.read(text)
  local task, cpu, flags = text:match("^(.*)%s%[(%d+)%]%s*([%w.]*)%s*$")
  if not task then
    task, cpu, flags = text:match("^(.*)%s(%d+)([%a.][%a.][%w.]+)%s*$") -- `trace-cmd report -l`
  end
  local rest, pid = (task or ""):match("^(.*)%(%s*([%d-]+)%)%s*$")
  local comm, tid = (rest or task or ""):match("^(.*)%-(%d+)%s*$")
  if not comm then
    return nil
  end
  if comm:sub(1, -COMM_WIDTH - 1):find("^%s*%S+:%s*$") then
    comm = comm:sub(-COMM_WIDTH)
  end
  comm = events.rest(comm, 1):gsub("^<idle>$", "swapper")
  return {
    header = {
      comm = comm ~= "<...>" and comm or nil,
      pid = columns.id(pid),
      tid = columns.id(tid),
      cpu = columns.id(cpu),
    },
    context = CONTEXTS[flags:sub(3, 3)],
  }
end

return columns

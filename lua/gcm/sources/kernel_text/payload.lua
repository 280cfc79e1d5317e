-- Reads a tracepoint's fields back from the text that the kernel, perf or trace-cmd made of them.
local payload = {}

-- The values of Linux 4.14 and later, whichever kernel printed the letters.
local STATES = { R = 0, S = 1, D = 2, T = 4, t = 8, X = 16, Z = 32, P = 64, I = 128, ["R+"] = 256 }
payload.STATE_NAMES = {}
for letters, value in pairs(STATES) do
  payload.STATE_NAMES[value] = letters
end

-- libtraceevent's plugin, which prints the short form, long kept the letters of old kernels.
local PLUGIN_LETTERS = { W = "I", x = "P", Z = "X", X = "Z" }

---@param letters string such as "S", "R+" or "D|K"
---@return integer?
local function state(letters)
  return STATES[letters]
    or letters:find("%+$") and STATES["R+"]
    or letters:find("N", 1, true) and STATES.I
    or letters == "x" and STATES.X
    or STATES[letters:sub(1, 1)]
end

---@param text string
---@return integer?
local function integer(text)
  return math.tointeger(tonumber(text))
end

local SWITCH = "^prev_comm=(.-) prev_pid=(%d+) prev_prio=(%-?%d+) prev_state=(%S+) ==> "
  .. "next_comm=(.*) next_pid=(%d+) next_prio=(%-?%d+)"
local SHORT_SWITCH = "^(.-):(%d+) %[(%-?%d+)%] (%S+) ==> (.*):(%d+) %[(%-?%d+)%]"

---@param text string
---@return table?
local function switch(text)
  local prev_comm, prev_pid, prev_prio, letters, next_comm, next_pid, next_prio = text:match(SWITCH)
  if not prev_comm then
    prev_comm, prev_pid, prev_prio, letters, next_comm, next_pid, next_prio = text:match(SHORT_SWITCH)
    letters = PLUGIN_LETTERS[letters] or letters
  end
  return prev_comm
    and {
      prev_comm = prev_comm,
      prev_pid = integer(prev_pid),
      prev_prio = integer(prev_prio),
      prev_state = state(letters) or integer(letters),
      next_comm = next_comm,
      next_pid = integer(next_pid),
      next_prio = integer(next_prio),
    }
end

local WAKEUPS = {
  "^comm=(.*) pid=(%d+) prio=(%-?%d+) .-target_cpu=(%d+)",
  "^task (.*):(%d+) %[(%-?%d+)%] success=%d %[(%d+)%]",
  "^(.*):(%d+) %[(%-?%d+)%].- CPU:(%d+)",
}

---@param text string
---@return table?
local function wakeup(text)
  for _, pattern in ipairs(WAKEUPS) do
    local comm, pid, prio, cpu = text:match(pattern)
    if comm then
      return { comm = comm, pid = integer(pid), prio = integer(prio), target_cpu = integer(cpu) }
    end
  end
end

---An unsigned value keeps its bits, as it does in the binary trace.
---@param digits string
---@return integer?
local function wrapped(digits)
  if #digits < 19 then
    return integer(digits)
  end
  return #digits <= 20 and integer(digits:sub(1, -3)) * 100 + integer(digits:sub(-2)) or nil
end

---@param key string
---@param text string
---@return string|integer
local function typed(key, text)
  if key:find("comm$") or key:find("name$") then
    return text
  end
  local digits = text:match("^%d+$") or text:match("^(%d+) %[%a+%]$")
  if digits then
    return wrapped(digits) or text
  end
  return (text:find("^%-%d+$") or text:find("^0x%x+$")) and integer(text) or text
end

---`a=1 b=some text` or `a: 0x1, b: 0x2`. A value runs up to the next key.
---@param text string
---@return table?
local function named_values(text)
  local key, at = text:match("^([%a_][%w_]*)=()")
  local next_key = ",? ([%a_][%w_]*)="
  if not key then
    key, at = text:match("^([%a_][%w_]*): ()0x")
    next_key = ", ([%a_][%w_]*): "
  end
  local fields = key and {}
  while key do
    local first, last, following = text:find(next_key, at)
    fields[key] = typed(key, text:sub(at, first and first - 1))
    key, at = following, last and last + 1
  end
  return fields
end

local SWITCH_NUMBERS = { "prev_pid", "prev_state", "next_pid", "next_prio" }

---`trace-cmd report -R` prints every field as `name=value`.
---@param text string
---@return table?
local function any_switch(text)
  local fields = switch(text) or named_values(text) or {}
  for _, name in ipairs(SWITCH_NUMBERS) do
    if type(fields[name]) ~= "number" then
      return nil
    end
  end
  return fields
end

---@param text string
---@return table?
local function fork(text)
  local comm, pid, child, child_pid = text:match("comm=(.-) %g*pid=(%d+) child_comm=(.*) child_pid=(%d+)")
  return comm
    and { parent_comm = comm, parent_pid = integer(pid), child_comm = child, child_pid = integer(child_pid) }
end

local KNOWN = {
  ["sched:sched_switch"] = any_switch,
  ["sched:sched_waking"] = wakeup,
  ["sched:sched_wakeup"] = wakeup,
  ["sched:sched_wakeup_new"] = wakeup,
  ["sched:sched_process_fork"] = fork,
}

---The fields, by the names that the binary trace has; nil if a scheduler event is damaged. A payload
---without names is kept whole, as `text`.
---@param name string
---@param text string
---@return table?
function payload.read(name, text)
  local known = KNOWN[name]
  if known then
    return known(text)
  elseif name:find("^syscalls:sys_exit_") and text:find("^0x%x+$") then
    return { ret = integer(text) }
  elseif name:find("^raw_syscalls:") and text:find("^NR %-?%d") then
    return { id = integer(text:match("^NR (%-?%d+)")), ret = integer(text:match(" = (%-?%d+)$") or "") }
  end
  return named_values(text) or { text = text }
end

return payload

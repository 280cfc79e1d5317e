-- The bookkeeping records that `perf script` prints with its --show-*-events options.

---@param digits string
---@return integer?
local function id(digits)
  return math.tointeger(tonumber(digits))
end

---@param text string
---@return table?
local function task(text)
  local pid, tid, ppid, ptid = text:match("^%((%-?%d+):(%-?%d+)%):%((%-?%d+):(%-?%d+)%)")
  return pid and { pid = id(pid), tid = id(tid), ppid = id(ppid), ptid = id(ptid) }
end

---@param text string
---@return table?
local function switch(text)
  local direction = text:match("^ +(%u+)")
  if direction == "IN" or direction == "OUT" then
    return { out = direction == "OUT", preempted = text:find(" preempt", 1, true) ~= nil }
  end
end

---By name, the function that reads the text after it into fields, or gives nil if it is damaged.
---@type table<string, fun(text: string): table?>
return {
  PERF_RECORD_FORK = task,
  PERF_RECORD_EXIT = task,
  PERF_RECORD_SWITCH = switch,
  PERF_RECORD_SWITCH_CPU_WIDE = function(text)
    local fields, pid, tid = switch(text), text:match("pid/tid: *(%-?%d+)/(%-?%d+)")
    if fields and pid then
      fields.next_prev_pid, fields.next_prev_tid = id(pid), id(tid)
      return fields
    end
  end,
  PERF_RECORD_COMM = function(text)
    local exec, comm, pid, tid = text:match("^ ?(%l*): (.*):(%d+)/(%d+)%s*$")
    return comm and { comm = comm, exec = exec == "exec", pid = id(pid), tid = id(tid) }
  end,
  PERF_RECORD_LOST = function(text)
    local lost = id(text:match("^ lost (%d+)") or "")
    return lost and { lost = lost }
  end,
}

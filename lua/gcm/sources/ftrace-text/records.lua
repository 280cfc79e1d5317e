-- Reads the events, gaps and comments of an ftrace text.
local events = require "gcm.sources.kernel_text.events"
local memo = require "gcm.util.memo"
local payload = require "gcm.sources.kernel_text.payload"
local thread_columns = require "gcm.sources.ftrace-text.columns"

-- The text leaves out an event's system. The first prefix that fits gives it.
local SYSTEMS = {
  { "sched_", "sched" },
  { "task_", "task" },
  { "sys_enter_", "syscalls" },
  { "sys_exit_", "syscalls" },
  { "sys_e", "raw_syscalls" },
  { "irq_handler_", "irq" },
  { "softirq_", "irq" },
  { "hrtimer_", "timer" },
  { "timer_", "timer" },
  { "cpu_", "power" },
  { "block_", "block" },
  { "signal_", "signal" },
  { "workqueue_", "workqueue" },
  { "cgroup_", "cgroup" },
  { "page_fault_", "exceptions" },
  { "mm_vmscan_", "vmscan" },
  { "mm_compaction_", "compaction" },
  { "mm_filemap_", "filemap" },
  { "mm_page_", "kmem" },
  { "kernel_stack", "ftrace" },
  { "function", "ftrace" },
}

---@param name string
---@return string
local function full_name(name)
  for _, system in ipairs(SYSTEMS) do
    if name:sub(1, #system[1]) == system[1] then
      return system[2] .. ":" .. name
    end
  end
  return name
end

---The kernel prints system calls and traced functions in forms of their own.
---@param text string
---@return string? name
---@return table? fields
local function read_unnamed(text)
  local call, arguments = text:match("^sys_([%w_]+)%((.*)%)$")
  if call then
    local fields = {}
    for key, value in arguments:gmatch("([%w_]+): (%w+)") do
      fields[key] = tonumber(value:gsub("^0x", ""), 16)
    end
    return "syscalls:sys_enter_" .. call, fields
  end
  local returned, result = text:match("^sys_([%w_]+) %-> 0x(%x+)$")
  if returned then
    return "syscalls:sys_exit_" .. returned, { ret = tonumber(result, 16) }
  elseif text:find("^[%w_.]+ <%-") then
    return "ftrace:function", { text = text }
  elseif text:find("^<[%a ]*stack trace>") then
    return text:find("^<user") and "ftrace:user_stack" or "ftrace:kernel_stack", {}
  end
end

---@param line string
---@param at integer
---@param names table<string, string>
---@return string? name
---@return table? fields
local function read_event(line, at, names)
  local name, after = line:match("^([%w_]+):%f[%s\0]()", at)
  local text = events.rest(line, after or at)
  if not name then
    return read_unnamed(text)
  elseif name == "tracing_mark_write" then
    return "ftrace:print", { buf = text }
  elseif name == "print" then
    return "ftrace:print", { buf = text:match("^%S+: (.*)") or text }
  end
  return names[name], payload.read(names[name], text)
end

---Reads a line that tells of lost events.
---@param line string
---@return integer? cpu
---@return integer? count
local function read_gap(line)
  local cpu, words = line:match("CPU:(%d+) %[([%u%d ]*EVENTS[%u ]*)%]")
  if cpu then
    return thread_columns.id(cpu), math.tointeger(tonumber(words:match("%d+")))
  end
  return thread_columns.id(line:match("^%s*##### CPU (%d+) buffer started"))
end

---The loss before a CPU's buffer starts is counted in the file's header.
---@param s gcm.Source
---@param line string
---@param count integer?
local function count_gap(s, line, count)
  if count then
    s:lost(count)
  elseif line:find("EVENTS", 1, true) then
    s:lost(1)
    s:warn("the kernel did not count all the events that it lost, so their number is a lower bound")
  end
end

---@param s gcm.Source
---@param line string
local function read_comment(s, line)
  local kept, written = line:match("entries%-in%-buffer/entries%-written: (%d+)/(%d+)")
  kept, written = s:number(kept), s:number(written)
  if kept and written and written > kept then
    s:lost(written - kept)
  elseif line:find("^# tracer: function_graph") then
    s:fail("this is the function_graph tracer's call tree: record events, with the tracer `nop`")
  end
end

---@param s gcm.Source
return function(s)
  local declared, columns, names = events.new(s), memo(thread_columns.read), memo(full_name)
  for line in s:head() do
    local thread, _, at = events.split(line, columns)
    if thread and at then
      local name, fields = read_event(line, at, names)
      if name and fields then
        fields.common_flags = thread.context
        declared:emitter(name, fields)
      end
    end
  end
  s:clock { advice = "the text doesn't name its clock: give gcm the trace.dat, recorded with `-C mono`" }
  -- By CPU. A gap has no stamp, so it is emitted with the event that ends it.
  local gaps = {}

  local function publish(header, name, fields)
    if gaps[header.cpu] then
      local emit = declared:emitter("PERF_RECORD_LOST", { lost = 0 })
      emit(gaps[header.cpu], { time = header.time, cpu = header.cpu })
      gaps[header.cpu] = nil
    end
    declared:emitter(name, fields)(fields, header)
  end

  local function read_other(line)
    local cpu, count = read_gap(line)
    if cpu then
      gaps[cpu] = { lost = count }
      count_gap(s, line, count)
    elseif line:find("^#") then
      read_comment(s, line)
    elseif line:find("%-%d+ +%[%d+%][%s%w.]* %d+: ") then
      s:fail("the stamps are not in seconds: record with a trace clock such as `local` or `mono`")
    else
      events.reject(s, line)
    end
  end

  s:on(function(line)
    local thread, seconds, at = events.split(line, columns)
    if not (thread and at) then
      return read_other(line)
    end
    local name, fields = read_event(line, at, names)
    thread.header.time = s:number(seconds, 1000000000)
    if name and fields and thread.header.time then
      fields.common_flags = thread.context
      publish(thread.header, name, fields)
    else
      s:unreadable()
    end
  end)
end

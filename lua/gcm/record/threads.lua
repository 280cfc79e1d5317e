-- Writes `threads`: what /proc tells of each thread, for a recording without the scheduler's
-- tracepoints. gcm.sources.threads reads it.
--
-- A thread's schedstat has the time that it has run and has waited for a CPU. Whatever changes its
-- state also makes it run, and the process's CPU clock is the sum of its threads' running times. So
-- threads are read, the latest to have run first, only until that clock is accounted for.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local threads = {}

local MS = 1000000
local INTERVAL, SLOWEST_INTERVAL = 10 * MS, 100 * MS
-- With many busy threads, reading less often keeps the cost to this part of one CPU.
local CPU_SHARE = 1 / 20
-- A thread that has run this lately is read whatever the clock says.
local LATELY = 30 * MS
-- How often all threads are read, and those that are not asleep are written again.
local FULL_INTERVAL = 1000 * MS
-- After a second in which no thread ran for a millisecond between two readings, the program is idle.
local IDLE_AFTER, IDLE_INTERVAL = 1000 * MS, 30 * MS
local FILE_SIZE = 1024

---@class gcm.SampledThread
---@field tid integer
---@field schedstat gcm.File
---@field stat gcm.File
---@field text string of its schedstat
---@field running integer
---@field waiting integer
---@field turns integer
---@field state string
---@field ran_at integer when it was last seen to have run

---@class gcm.SampledProcess
---@field pid integer
---@field threads gcm.SampledThread[] the latest to have run first
---@field accounted integer how much of its CPU clock the readings so far explain

---One pass over the processes.
---@class gcm.Sweep
---@field since integer when the one before began
---@field now integer
---@field is_full boolean
---@field is_busy? boolean
---@field lines string[]

---@param text string
---@return integer running
---@return integer waiting
---@return integer turns
local function parse_schedstat(text)
  local running, waiting, turns = text:match("^(%d+) (%d+) (%d+)")
  return tonumber(running) or 0, tonumber(waiting) or 0, tonumber(turns) or 0
end

---@param pid integer
---@param tid integer
---@param is_new boolean whether it has started since the last sweep, so that all its time counts
---@return gcm.SampledThread?
local function open_thread(pid, tid, is_new)
  local folder = ("/proc/%d/task/%d/"):format(pid, tid)
  local schedstat, stat = files.open(folder .. "schedstat"), files.open(folder .. "stat")
  if not schedstat or not stat then
    return nil
  end
  local thread = { tid = tid, schedstat = schedstat, stat = stat, text = "", state = "", ran_at = 0 }
  local so_far = is_new and "" or schedstat:read_at(0, FILE_SIZE)
  thread.running, thread.waiting, thread.turns = parse_schedstat(so_far)
  return thread
end

---Writes a line if the thread has run, or if that is due.
---@param sweep gcm.Sweep
---@param process gcm.SampledProcess
---@param thread gcm.SampledThread
local function read_thread(sweep, process, thread)
  local text = thread.schedstat:read_at(0, FILE_SIZE)
  if text == thread.text and (thread.state == "S" or not sweep.is_full) then
    return
  end
  local name, state = thread.stat:read_at(0, FILE_SIZE):match("^%d+ %((.*)%) (%a)")
  local running, waiting, turns = thread.running, thread.waiting, thread.turns
  if state and text ~= "" then
    running, waiting, turns = parse_schedstat(text)
  else
    state = "X"
  end
  local wchan = state == "D" and proc.read(process.pid, "task/" .. thread.tid .. "/wchan")
  sweep.lines[#sweep.lines + 1] = ("%d %d %d %d %d %d %d %s %s %s\n"):format(
    sweep.since,
    process.pid,
    thread.tid,
    processes.now() - sweep.since,
    running - thread.running,
    waiting - thread.waiting,
    turns - thread.turns,
    state,
    wchan and wchan:match("^[%a_][%w_.]*") or "-",
    ((name or ""):gsub("%c", "?"))
  )
  if running - thread.running > MS or waiting - thread.waiting > INTERVAL or state == "D" then
    sweep.is_busy = true
  end
  process.accounted = process.accounted + running - thread.running
  if text ~= thread.text then
    thread.ran_at = sweep.now
  end
  thread.running, thread.waiting, thread.turns = running, waiting, turns
  thread.text = text
  thread.state = state
end

---@param thread gcm.SampledThread
local function close_thread(thread)
  thread.schedstat:close()
  thread.stat:close()
end

---Puts the threads that have just run first, and drops those that have ended.
---@param sweep gcm.Sweep
---@param process gcm.SampledProcess
---@param count integer how many were read
local function reorder(sweep, process, count)
  local list, others, place = process.threads, {}, 0
  for index = 1, count do
    local thread = list[index]
    if thread.state == "X" then
      close_thread(thread)
    elseif thread.ran_at == sweep.now then
      place = place + 1
      list[place] = thread
    else
      others[#others + 1] = thread
    end
  end
  table.move(others, 1, #others, place + 1, list)
  for index = count, place + #others + 1, -1 do
    table.remove(list, index)
  end
end

---@param sweep gcm.Sweep
---@param process gcm.SampledProcess
---@param are_new boolean
local function add_threads(sweep, process, are_new)
  local known = {}
  for _, thread in ipairs(process.threads) do
    known[thread.tid] = true
  end
  for _, tid in ipairs(proc.tids(process.pid)) do
    local thread = not known[tid] and open_thread(process.pid, tid, are_new)
    if thread then
      table.insert(process.threads, 1, thread)
      read_thread(sweep, process, thread)
    end
  end
  -- What is still unexplained is the time of threads that have ended.
  process.accounted = processes.cpu_time(process.pid) or 0
end

---@param sweep gcm.Sweep
---@param process gcm.SampledProcess
local function read_process(sweep, process)
  local count, clock = 0, nil
  for _, thread in ipairs(process.threads) do
    if not sweep.is_full and sweep.now - thread.ran_at > LATELY then
      clock = clock or processes.cpu_time(process.pid) or math.maxinteger
      if process.accounted >= clock then
        break
      end
    end
    read_thread(sweep, process, thread)
    count = count + 1
  end
  local has_read_all = count == #process.threads
  reorder(sweep, process, count)
  clock = clock or processes.cpu_time(process.pid) or 0
  if has_read_all and (process.accounted < clock or sweep.is_full) then
    add_threads(sweep, process, true)
  end
end

---@param sweep gcm.Sweep
---@param sampled table<integer, gcm.SampledProcess>
---@param members table<integer, gcm.Member>
---@param are_new boolean whether processes that are not known yet started during the recording
local function read_all(sweep, sampled, members, are_new)
  for pid, process in pairs(sampled) do
    if members[pid] then
      read_process(sweep, process)
    else
      for _, thread in ipairs(process.threads) do
        read_thread(sweep, process, thread)
        close_thread(thread)
      end
      sampled[pid] = nil
    end
  end
  for pid in pairs(members) do
    if not sampled[pid] then
      sampled[pid] = { pid = pid, threads = {}, accounted = 0 }
      add_threads(sweep, sampled[pid], are_new)
    end
  end
end

---Reads the session's threads from now on.
---@param session gcm.RecordSession
---@return boolean started false if this kernel has no schedstat
function threads.start(session)
  if not (proc.read("self", "schedstat") or ""):find("^%d+ %d+ [1-9]") then
    return false
  end
  local sampled, since, full_at = {}, processes.now(), 0
  local cost, longest = 0, INTERVAL
  local busy_at = since
  local function sweep_once(is_full, are_new)
    local sweep = { since = since, now = processes.now(), is_full = is_full, lines = {} }
    read_all(sweep, sampled, session.tree.members, are_new)
    if is_full then
      full_at = sweep.now
      table.insert(sweep.lines, ("%d every %d\n"):format(since, longest))
      longest = INTERVAL
    end
    if sweep.lines[1] then
      session.directory:append("threads", table.concat(sweep.lines))
    end
    since = sweep.now
    busy_at = sweep.is_busy and since or busy_at
  end
  session.directory:append("threads", ("gcm threads 1 %d\n"):format(processes.now("unix") - processes.now()))
  sweep_once(true, false)
  session.loop:after(INTERVAL, function(now)
    local began = processes.now("cpu")
    sweep_once(now - full_at >= FULL_INTERVAL, true)
    cost = (cost * 15 + processes.now("cpu") - began) // 16
    local interval = math.min(math.max(INTERVAL, math.floor(cost / CPU_SHARE)), SLOWEST_INTERVAL)
    longest = math.max(longest, interval)
    return now - busy_at > IDLE_AFTER and math.max(interval, IDLE_INTERVAL) or interval
  end)
  session:at_close(function()
    sweep_once(true, true)
    session.directory:append("threads", ("%d every %d\n"):format(processes.now(), longest))
  end)
  return true
end

return threads

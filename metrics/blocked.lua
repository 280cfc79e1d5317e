local gcm = require "gcm"
local scheduler = require "gcm.scheduler"

-- Running time waits this long for a sample to give it a stack.
local UNSAMPLED = 100000000

return gcm.metric("blocked", "Stacks by their time on and off the CPU, with who woke them", function(m)
  local with_open = m:param("open", false, "also count waits that have not ended when the trace does")
  local stacks = m:stacks("blocked", "ns", { help = "under process, thread and CPU_TIME or BLOCKED_TIME" })
  local threads, by_header = {}, {}
  m:on("thread.name", function(e)
    local thread = threads[e.tid] or { tid = e.tid, owed = 0, cycles = 0, samples = {} }
    thread.pid, thread.comm, thread.label = e.pid, e.comm, scheduler.label(e.comm, e.tid)
    thread.as_waker, thread.as_process = "woken by " .. thread.label, scheduler.label(e.comm, e.pid)
    threads[e.tid], by_header[e.local_tid or e.tid] = thread, thread
  end)

  local function add(thread, time, stack, ...)
    local leader = threads[thread.pid]
    stacks:add(time, stack, leader and leader.label or thread.as_process, thread.label, ...)
  end

  -- A clock's sample weighs its period. Samples of cycles share the running time around them.
  local clocked = false
  m:on("counter.sample", function(e)
    local thread, counter, stack = by_header[e.tid], e.counter, e.stack
    if thread and counter:find("^%a+.clock") then
      clocked = true
      add(thread, e.period, stack, "CPU_TIME")
    elseif thread and stack and (counter:find("^[cpu%-]*cycles") or counter:find("/cycles")) then
      thread.samples[stack] = (thread.samples[stack] or 0) + e.period
      thread.cycles = thread.cycles + e.period
    end
  end)

  local function pay(thread)
    if thread.owed > 0 and not clocked then
      m:at { pid = thread.pid, tid = thread.tid, time = thread.since }
      for stack, cycles in pairs(thread.cycles > 0 and thread.samples or {}) do
        add(thread, math.floor(thread.owed * (cycles / thread.cycles) + 0.5), stack, "CPU_TIME")
      end
      if thread.cycles == 0 then
        add(thread, thread.owed, nil, "CPU_TIME")
      end
    end
    thread.owed, thread.cycles, thread.samples, thread.since = 0, 0, {}, nil
  end

  m:on("thread.interval", function(e)
    local thread, state = threads[e.tid], e.state
    if e.open and not with_open then
      return
    elseif state == "running" then
      thread.owed, thread.since = thread.owed + e.duration, thread.since or e.start
      if thread.cycles > 0 or thread.owed >= UNSAMPLED then
        pay(thread)
      end
    elseif e.switch and e.waker then
      local waker = threads[e.waker] and threads[e.waker].as_waker or "woken by an interrupt"
      add(thread, e.duration, e.stack, "BLOCKED_TIME", state, waker)
    elseif e.switch then
      add(thread, e.duration, e.stack, "BLOCKED_TIME", state)
    end
  end)

  m:flush(function()
    for _, thread in pairs(threads) do
      pay(thread)
    end
  end)
end)

local gcm = require "gcm"
local scheduler = require "gcm.scheduler"

-- Running time waits this long for a sample to give it a stack.
local UNSAMPLED = 100000000
local FIELDS = { "thread", "state", "start", "duration", "open", "switch", "waker", "stack" }

return gcm.metric("blocked", "Stacks by their time on and off the CPU, with who woke them", function(m)
  m:needs("thread.interval")
  m:thread()
  local with_open = m:param("open", false, "also count waits that have not ended when the trace does")
  local stacks = m:stacks("blocked", "ns", { help = "under process, thread and CPU_TIME or BLOCKED_TIME" })
  local label = scheduler.labels(m)
  local function add(thread, time, stack, ...)
    stacks:add(time, stack, label.process(thread), label.thread(thread), ...)
  end

  -- A clock's sample weighs its period. Samples of cycles share the running time around them.
  local clocked, unpaid = false, {}
  m:on("counter.sample", function(e)
    local thread, counter, stack = m:thread(e.tid), e.counter, e.stack
    if not thread or not thread.thread then
      return
    elseif counter:find("^%a+.clock") then
      clocked = true
      add(thread, e.period, stack, "CPU_TIME")
    elseif stack and (counter:find("^[cpu%-]*cycles") or counter:find("/cycles")) then
      thread.samples = thread.samples or {}
      thread.samples[stack] = (thread.samples[stack] or 0) + e.period
      thread.cycles = (thread.cycles or 0) + e.period
    end
  end)

  local function pay(thread)
    if not clocked and thread.owed > 0 then
      m:at { pid = thread.pid, tid = thread.tid, time = unpaid[thread] }
      if (thread.cycles or 0) == 0 then
        add(thread, thread.owed, nil, "CPU_TIME")
      else
        for stack, cycles in pairs(thread.samples) do
          add(thread, math.floor(thread.owed * (cycles / thread.cycles) + 0.5), stack, "CPU_TIME")
        end
      end
    end
    unpaid[thread], thread.owed, thread.cycles, thread.samples = nil, nil, nil, nil
  end

  m:on_fields("thread.interval", FIELDS, function(number, state, start, duration, open, switch, waker, stack)
    local thread = m:thread(number, "thread")
    if open and not with_open then
      return
    elseif state == "running" then
      thread.owed = (thread.owed or 0) + duration
      unpaid[thread] = unpaid[thread] or start
      if (thread.cycles or 0) > 0 or thread.owed >= UNSAMPLED then
        pay(thread)
      end
    elseif switch and waker then
      add(thread, duration, stack, "BLOCKED_TIME", state, label.waker(waker))
    elseif switch then
      add(thread, duration, stack, "BLOCKED_TIME", state)
    end
  end)

  m:flush(function()
    for thread in pairs(unpaid) do
      pay(thread)
    end
  end)
end)

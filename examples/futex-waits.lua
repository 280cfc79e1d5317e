-- Time spent waiting on each lock or condition variable. Record with
--   perf record -e syscalls:sys_enter_futex,syscalls:sys_exit_futex -- COMMAND
local gcm = require "gcm"

-- FUTEX_WAIT, FUTEX_LOCK_PI and FUTEX_WAIT_BITSET; the bits above the command are flags.
local WAITS = { [0] = true, [6] = true, [9] = true }

return gcm.metric("futex-waits", "Waits on futexes, by thread and address", function(m)
  local waits = m:histogram("futex.wait", "ns", { by = { "comm", "address" }, top = 20 })
  m:span("syscalls:sys_enter_futex", "syscalls:sys_exit_futex", function(enter, exit)
    if WAITS[enter.op & 0x7f] then
      waits:add(exit.time - enter.time, enter.comm, ("0x%x"):format(enter.uaddr))
    end
  end)
end)

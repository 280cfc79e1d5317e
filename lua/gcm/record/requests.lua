-- The tracepoints from which engine/stages/requests/ finds a server's requests, and that tell what a
-- thread on the way to a stall was waiting in.
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local requests = {}

---@alias gcm.TracepointChoice {[1]: string, filter?: string, period?: integer}

-- Linux 6.3 and later.
---@type gcm.TracepointChoice[]
local SOCKETS = {
  { "sock:sock_recv_length", filter = "ret >= 0" },
  { "sock:sock_send_length" },
  -- A socket connects (2), is closed (4, 9) or begins to listen (10).
  {
    "sock:inet_sock_set_state",
    filter = "newstate == 2 || newstate == 4 || newstate == 9 || newstate == 10",
  },
}

-- Older kernels: these cost more, since they also fire for files and pipes.
---@type gcm.TracepointChoice[]
local SYSTEM_CALLS = {
  { "syscalls:sys_*_read" },
  { "syscalls:sys_*_readv" },
  { "syscalls:sys_*_recvfrom" },
  { "syscalls:sys_*_recvmsg" },
  { "syscalls:sys_enter_write" },
  { "syscalls:sys_enter_writev" },
  { "syscalls:sys_enter_sendfile64" },
  { "syscalls:sys_enter_sendto" },
  { "syscalls:sys_enter_sendmsg" },
  { "syscalls:sys_exit_accept*" },
  { "syscalls:sys_enter_connect" },
  { "syscalls:sys_enter_close" },
}

---@type gcm.TracepointChoice[]
local ALWAYS = {
  -- Its ports tell a server's socket from a client's, and one sample is enough for that.
  { "tcp:tcp_rcv_space_adjust", period = 13 },
  { "net:netif_rx" },
  { "syscalls:sys_*_epoll_wait" },
  { "syscalls:sys_*_epoll_pwait" },
  { "syscalls:sys_*_clock_nanosleep" },
  { "syscalls:sys_*_fsync" },
  { "syscalls:sys_*_fdatasync" },
  { "cgroup:cgroup_notify_frozen" },
}

-- The kernel takes a descriptor for each event, thread and CPU. Opening this many takes about a second.
local CHEAP_DESCRIPTORS = 50000

---@param session gcm.RecordSession
---@return integer
local function descriptors_per_event(session)
  local threads = 0
  for pid in pairs(session.tree.members) do
    threads = threads + #proc.tids(pid)
  end
  return threads * processes.self().cpus
end

---@param tracefs gcm.Tracefs
---@param choices gcm.TracepointChoice[]
---@param events gcm.Tracepoint[] gets those that this kernel has
local function look_up(tracefs, choices, events)
  for _, choice in ipairs(choices) do
    local names = { choice[1] }
    if choice[1]:find("sys_%*") then
      names = { (choice[1]:gsub("%*", "enter")), (choice[1]:gsub("%*", "exit")) }
    end
    for _, name in ipairs(names) do
      for _, event in ipairs(name:find("%*") and tracefs:matching(name) or { tracefs:event(name) }) do
        event.filter = choice.filter
        event.period = choice.period or 1
        table.insert(events, event)
      end
    end
  end
end

---@param session gcm.RecordSession
---@param tracefs gcm.Tracefs
---@param at_any_cost? boolean
---@return gcm.Tracepoint[]
function requests.events(session, tracefs, at_any_cost)
  local has_sockets = tracefs:event(SOCKETS[1][1]) ~= nil
  local events = {}
  look_up(tracefs, has_sockets and SOCKETS or SYSTEM_CALLS, events)
  look_up(tracefs, ALWAYS, events)
  local is_cheap = has_sockets and #events * descriptors_per_event(session) <= CHEAP_DESCRIPTORS
  return (is_cheap or at_any_cost) and events or {}
end

return requests

-- Kernel events from a list of what each thread did, with times in ms. Each thread has a CPU to itself.
local events = require "spec.stages.sched.events"
local pushed = require "spec.stages.sched.pushed"

local Schedule = {}
Schedule.__index = Schedule

-- `threads` maps each tid to {name, pid}. All run from 0 on.
function Schedule.new(threads)
  local self = setmetatable({ list = {}, threads = threads }, Schedule)
  for tid in pairs(threads) do
    self:switch(0, tid, 0, "R", tid)
  end
  return self
end

function Schedule:add(type, ms, tid, fields)
  local thread = self.threads[tid] or {}
  fields = fields or {}
  fields.pid, fields.comm = fields.pid or thread[2], fields.comm or thread[1]
  table.insert(self.list, events.of(type, ms, fields.cpu or tid, tid, fields))
  self.list[#self.list].order = #self.list
  return self
end

function Schedule:name(tid)
  return self.threads[tid] and self.threads[tid][1] or "swapper"
end

function Schedule:switch(ms, cpu, from, state, to, stack)
  local fields = { cpu = cpu, prev_pid = from, prev_state = state, next_pid = to, stack = stack }
  fields.prev_comm, fields.next_comm = self:name(from), self:name(to)
  return self:add("sched:sched_switch", ms, from, fields)
end

-- `how` may have state, waker (else a timer), flags (of the wakeup) and stack.
function Schedule:sleep(tid, from, to, how)
  how = how or {}
  self:switch(from, tid, tid, how.state or "S", 0, how.stack)
  local woken = { args = { pid = tid, comm = self:name(tid) }, common_flags = how.flags or 0 }
  woken.cpu = how.waker or tid
  self:add("sched:sched_waking", to, how.waker or 0, woken)
  return self:switch(to, tid, 0, "R", tid)
end

-- `other` takes the thread's CPU. It must be asleep then, or not among the threads.
function Schedule:preempt(tid, from, to, other, name)
  self.threads[other] = { name, other }
  self:switch(from, tid, tid, "R", other)
  return self:switch(to, tid, other, "S", tid)
end

local function socket(sk, size)
  return { sk = sk, ret = size or 100, family = 2, protocol = 6 }
end

function Schedule:read(tid, ms, sk, size)
  return self:add("sock:sock_recv_length", ms, tid, socket(sk, size))
end

function Schedule:write(tid, ms, sk)
  return self:add("sock:sock_send_length", ms, tid, socket(sk))
end

function Schedule:request(tid, from, to, sk)
  return self:read(tid, from, sk or tid):write(tid, to, sk or tid)
end

function Schedule:poll(tid, from, to, ready)
  self:add("syscalls:sys_enter_epoll_wait", from, tid, { epfd = 3 })
  return self:add("syscalls:sys_exit_epoll_wait", to, tid, { ret = ready })
end

-- An event with a start and a duration, known at its end or at `fields.known`.
function Schedule:span(type, tid, from, to, fields)
  local known = fields and fields.known or to
  fields = fields or {}
  fields.known = nil
  fields.start, fields.duration = events.time(from), events.time(to) - events.time(from)
  return self:add(type, known, tid, fields)
end

function Schedule:events()
  table.sort(self.list, function(a, b)
    return a.time < b.time or a.time == b.time and a.order < b.order
  end)
  local list = {}
  for i, event in ipairs(self.list) do
    list[i] = {}
    for key, value in pairs(event) do
      list[i][key] = key ~= "order" and value or nil
    end
  end
  return list
end

function Schedule:run(metric, options)
  return pushed.run({ metric or "stalls" }, self:events(), options)
end

return Schedule

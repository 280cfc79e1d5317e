-- Records real programs. The assertions hold on a loaded machine, where a culprit also waits for a CPU.
local shell = require "spec.support.shell"
local support = require "spec.record.support"

local function as_root(title, test)
  if support.is_root and support.has_perf_events("") then
    it(title, test)
  else
    pending(title .. ": needs root")
  end
end

local function record(words)
  local path = shell.directory() .. "/trace.data"
  support.succeed(("%s %s"):format(shell.command("record", "--own", "-o", path), words))
  return path
end

-- One thread answers three requests over TCP, and sleeps for 150 ms before it answers the second.
local SERVER = [[
import socket, threading, time
listener = socket.create_server(("127.0.0.1", 0))
def serve():
    connection = listener.accept()[0]
    while pause := connection.recv(9):
        time.sleep(float(pause))
        connection.send(b"ok")
threading.Thread(target=serve).start()
with socket.create_connection(listener.getsockname()) as client:
    for pause in b"0", b"0.15", b"0":
        client.send(pause)
        client.recv(9)
        time.sleep(0.2)
]]

describe("stalls, on a new recording #unsanitized", function()
  as_root("names the culprit of each slow request of shop.c", function()
    local shop = shell.directory() .. "/shop"
    support.succeed("cc -pthread spec/fixtures/shop.c -o " .. shell.quote(shop))
    local trace = record(("--for stalls -- %s /var/tmp"):format(shell.quote(shop)))
    local found = {}
    for _, row in ipairs(shell.json("run", "stalls", "--set", "over=30ms", trace).results[1].tables.stalls) do
      found[row.name] = found[row.name] or {}
      table.insert(found[row.name], row.culprit)
    end
    for name, culprit in pairs {
      own = "shop",
      sleep = "shop",
      ["lock-cpu"] = "compactor",
      ["lock-sleep"] = "retrier",
      ["lock-disk"] = "flusher",
      ["db-lock-cpu"] = "vacuum",
    } do
      assert.same({ culprit, culprit }, found[name], name)
    end
  end)

  local BY_CALLS =
    "--for pause -e 'syscalls:sys_*_recvfrom,syscalls:sys_enter_sendto,syscalls:sys_exit_accept4'"
  for title, flags in pairs {
    ["from what this kernel offers"] = "--for stalls",
    ["from system calls"] = BY_CALLS,
  } do
    as_root("finds a server's requests and not its client's, " .. title, function()
      local trace = record(("%s --runtime none -- python3 -c %s"):format(flags, shell.quote(SERVER)))
      local requests = shell.dump("request", trace)
      assert.equal(3, #requests)
      assert.is_true(requests[2].duration >= 150000000)
      assert.not_equal(requests[2].pid, requests[2].tid)
    end)
  end

  as_root("shows a process that is stopped throughout", function()
    local path = shell.directory() .. "/trace.data"
    local attach = shell.command("record", "--own", "--duration", "0.3s", "-o", path)
    local is_stopped = 'until grep -q "^State:.T" /proc/$!/status; do sleep 0.01; done'
    local has_begun = "until grep -qx sleep /proc/$!/comm; do sleep 0.01; done"
    local line = "sleep 60 & %s; kill -STOP $!; %s; %s -p $!; kill -KILL $!"
    support.succeed(line:format(has_begun, is_stopped, attach))
    if support.succeed("readlink /proc/self/ns/pid") ~= "pid:[4026531836]\n" then
      return pending("needs the kernel's first pid namespace")
    end
    local result = shell.json("run", "stalls", "threads", path).results[1]
    assert.same({ "stopped", "sleep" }, { result.tables.stalls[1].cause, result.tables.stalls[1].culprit })
    assert.is_true(result.values["threads.stopped"].value >= 250000000)
  end)

  as_root("gives wakeups their stacks under -g", function()
    local with_stack = 0
    for _, wakeup in ipairs(shell.dump("sched:sched_wakeup_new", record("-g -- sh -c 'true & wait'"))) do
      with_stack = with_stack + (wakeup.stack and 1 or 0)
    end
    assert.is_true(with_stack > 0)
  end)
end)

local Schedule = require "spec.stalls.schedule"
local scripts = require "spec.support.scripts"

local MAIN, OTHER = 1, 2

local function server()
  return Schedule.new { [MAIN] = { "server", MAIN }, [OTHER] = { "server", MAIN } }
end

local LIST = [[
  m:on("request", function(e)
    local remark = e.open and " open" or e.interleaved and " interleaved" or ""
    m:note(("%.0f to %.0f%s"):format(e.start / 1e6 - 1000, (e.start + e.duration) / 1e6 - 1000, remark))
  end)
  m:on("loop.delay", function(e)
    m:note(("loop %.0f with %d ready"):format(e.duration / 1e6, e.ready))
  end)]]

local function found(schedule)
  return schedule:run(scripts.metric(LIST)).notes
end

describe("request", function()
  it("lasts from the first read until the next write", function()
    local schedule = server():read(MAIN, 10, 7):read(MAIN, 12, 7):read(MAIN, 13, 7, -11)
    assert.same({ "10 to 90" }, found(schedule:write(MAIN, 90, 7):write(MAIN, 95, 7)))
  end)

  it("is not the time in which a slow client sends it, nor that after a message without answer", function()
    assert.same({ "500 to 502" }, found(server():read(MAIN, 10, 7):request(MAIN, 500, 502, 7)))
  end)

  it("is not a client's time between an answer and its next question", function()
    assert.same({}, found(server():write(MAIN, 10, 7):read(MAIN, 11, 7):write(MAIN, 900, 7)))
    local connected = server():add("sock:inet_sock_set_state", 5, MAIN, { skaddr = 7, newstate = 2 })
    assert.same({}, found(connected:read(MAIN, 11, 7):write(MAIN, 900, 7)))
  end)

  it("goes by the ports where the recording began in the middle of an exchange", function()
    local function ports(schedule, own, remote)
      return schedule:add("tcp:tcp_rcv_space_adjust", 12, MAIN, { skaddr = 7, sport = own, dport = remote })
    end
    assert.same(
      { "20 to 30" },
      found(ports(server():write(MAIN, 10, 7), 8080, 40000):request(MAIN, 20, 30, 7))
    )
    assert.same({}, found(ports(server():read(MAIN, 10, 7), 40000, 5432):write(MAIN, 900, 7)))
  end)

  it("forgets a socket that was closed, since its address is used again", function()
    local schedule =
      server():read(MAIN, 10, 7):add("sock:inet_sock_set_state", 11, MAIN, { skaddr = 7, newstate = 4 })
    assert.same({}, found(schedule:write(MAIN, 900, 7)))
  end)

  it("says when its thread kept serving others", function()
    local schedule = server():request(MAIN, 10, 100, 7)
    for ms = 20, 90, 20 do
      schedule:request(MAIN, ms, ms + 1, 8)
    end
    assert.equal("10 to 100 interleaved", table.remove(found(schedule)))
  end)

  it("is open if its thread never gets back to its sockets", function()
    local function stuck()
      return server():request(MAIN, 1, 2, 7):read(MAIN, 10, 7):write(OTHER, 500, 9)
    end
    assert.same({ "1 to 2", "10 to 500 open" }, found(stuck()))
    assert.same({ "1 to 2" }, found(stuck():poll(MAIN, 11, 300, 0)))
  end)

  it("comes from system calls on a kernel without the sockets' tracepoints", function()
    local schedule = server():add("syscalls:sys_exit_accept4", 1, MAIN, { ret = 5 })
    for _, descriptor in ipairs { 5, 6 } do
      schedule:add("syscalls:sys_enter_read", descriptor, MAIN, { fd = descriptor })
      schedule:add("syscalls:sys_exit_read", descriptor + 0.1, MAIN, { ret = 8 })
      schedule:add("syscalls:sys_enter_write", 10 * descriptor, MAIN, { fd = descriptor })
    end
    assert.same({ "5 to 50" }, found(schedule))
  end)
end)

describe("loop.delay", function()
  it("is a long turn after which a request is waiting", function()
    local schedule = server():poll(MAIN, 1, 10, 0):poll(MAIN, 310, 310.1, 4):request(MAIN, 311, 312)
    assert.same({ "loop 300 with 4 ready", "311 to 312" }, found(schedule))
  end)

  it("is not one that nothing waited for", function()
    local schedule = server():poll(MAIN, 1, 10, 0):poll(MAIN, 310, 400, 1):request(MAIN, 401, 402)
    assert.same({ "401 to 402" }, found(schedule))
  end)

  it("is not one in which another thread attended to the poll", function()
    local schedule = server():poll(MAIN, 1, 10, 0):poll(OTHER, 11, 305, 1):poll(MAIN, 310, 310.1, 1)
    assert.same({ "311 to 312" }, found(schedule:request(MAIN, 311, 312)))
  end)
end)

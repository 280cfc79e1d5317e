local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

local function notes(body)
  return scripts.run(body, { scripts.pause(0, 1) }).results[1].notes
end

-- What this machine's C headers define, by number.
local function macros(header, pattern)
  local names = {}
  local defined = shell.run(("echo '#include <%s>' | cc -E -dM -x c -"):format(header)).out
  for name, number in defined:gmatch("#define " .. pattern .. " (%d+)\n") do
    names[tonumber(number)] = name
  end
  return names
end

describe("gcm.syscall and gcm.errno", function()
  for call, names in pairs({
    syscall = macros("sys/syscall.h", "__NR_([%w_]+)"),
    errno = macros("errno.h", "(E[%u%d]+)"),
  }) do
    it("agree with the kernel's headers: " .. call, function()
      local given = notes(("for n = 0, 450 do m:note(gcm.%s(n) or '') end"):format(call))
      local compared = 0
      for number = 0, 450 do
        if names[number] and not names[number]:find("^arch_specific") then
          assert.equal(names[number], given[number + 1])
          compared = compared + 1
        end
      end
      assert.is_true(compared > 100)
    end)
  end

  it("take a negated error, and give nil for what they do not know", function()
    local body = "m:note(gcm.errno(-110)) m:note(tostring(gcm.errno(0))) m:note(tostring(gcm.syscall(9999)))"
    assert.same({ "ETIMEDOUT", "nil", "nil" }, notes(body))
  end)

  it("name keys, and let `where` give names", function()
    -- Calls from 424 on have the same number on every architecture.
    local events = {
      { event = "raw_syscalls:sys_exit", time = 1, id = 435, ret = -11 },
      { event = "raw_syscalls:sys_exit", time = 2, id = 435, ret = 2 },
      { event = "raw_syscalls:sys_exit", time = 3, id = 435, ret = 2 },
      { event = "raw_syscalls:sys_exit", time = 4, id = 436, ret = 0 },
    }
    local body = [[m:sum("x", "count", { by = { "id:syscall", "ret:errno" } })
      :observe("raw_syscalls:sys_exit", 1, { id = %q })]]
    assert.same({
      { id = "clone3", ret = "2", value = 2, count = 2 },
      { id = "clone3", ret = "EAGAIN", value = 1, count = 1 },
    }, scripts.run(body:format("clone3"), events).results[1].tables.x)
    assert.matches("no system call `futx`.*nearest is `futex`", scripts.failure(body:format("futx"), events))
  end)
end)

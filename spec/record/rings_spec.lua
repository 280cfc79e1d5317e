-- The largest ring holds 4 MiB.
local shell = require "spec.support.shell"
local support = require "spec.record.support"

local FLOOD = "/usr/bin/python3 " .. support.gcm:gsub("gcm$", "flood.py")

local function counts_losses()
  local major = tonumber(support.succeed("uname -r"):match("%d+"))
  return support.has_perf_events("") and major >= 6
end

describe("the kernel's rings", function()
  it("count a loss that no later record tells of", function()
    if not counts_losses() then
      return pending("needs perf events and Linux 6.0")
    end
    local faults, directory = 120000, support.directory()
    local command = ("echo $$ >pid; kill -STOP $PPID; exec %s faults %d"):format(FLOOD, faults)
    support.succeed(table.concat({
      "cd " .. directory,
      ("%s record --own -e minor-faults/period=1/ -- sh -c %s &"):format(support.gcm, shell.quote(command)),
      support.wait_for("pid", "[0-9]"),
      "export PID=$(cat pid); " .. support.wait_for("/proc/$PID/status", "zombie"),
      "kill -CONT $!; wait $!",
    }, "\n"))
    local counts, input = shell.event_counts(directory .. "/trace.data/data")
    local kept = counts["minor-faults"] or counts["minor-faults:u"]
    assert.is_true(kept < faults)
    assert.is_true(kept + input.lost >= faults)
    assert.is_true(kept + input.lost < faults * 1.2)
  end)

  it("keep a record of over 4 KiB whole where it wraps around", function()
    if not support.has_perf_events("") then
      return pending("needs perf events")
    end
    local ran = support.record(("-- %s mappings 2200"):format(FLOOD), "cd " .. support.directory() .. "; ")
    assert.equal(0, ran.status, ran.err)
    local MMAP2, TRACING_DATA, TIME_FROM_END = 10, 66, 24
    local data, at, large = shell.read(ran.path .. "/data"), 17, 0
    while at <= #data do
      local type, size, body = string.unpack("I4xxI2", data, at)
      if type == MMAP2 and size > 4096 then
        large = large + size
        assert.is_true(string.unpack("i8", data, at + size - TIME_FROM_END) > 0)
      end
      at = at + size + (type == TRACING_DATA and string.unpack("I4", data, body) or 0)
    end
    assert.is_true(large > 4 << 20)
  end)
end)

describe("block I/O under --own", function()
  it("comes with a warning that most completions are left out", function()
    local ran = support.record("--runtime none -e block:block_rq_complete -- true")
    if not support.is_root or ran.status ~= 0 or ran.err:find("unavailable") then
      return pending("needs root and the block layer's tracepoints")
    end
    assert.matches("most block:block_rq_complete events are left out", ran.err)
    assert.matches("without %-%-own", shell.json("run", "threads", ran.path).warnings[1])
  end)
end)

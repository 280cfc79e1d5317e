local shell = require "spec.support.shell"

-- Pauses at 13:04:30, 13:05:30 and 13:06:30 UTC.
local function log()
  local lines = {}
  for minute = 4, 6 do
    local line = "[2026-07-31T13:%02d:30.000+0000][info][gc] GC(%d) Pause Young (Normal) "
      .. "(G1 Evacuation Pause) 9M->1M(64M) 1.000ms\n"
    table.insert(lines, line:format(minute, minute))
  end
  return shell.file("gc.log", table.concat(lines))
end

describe("--from", function()
  local function run(zone, from)
    local command = shell.command("run", "pause", log(), "--format", "csv", "--from", from)
    return shell.run(("TZ=%s %s"):format(zone, command))
  end

  for _, case in ipairs({
    { "UTC0", "2026-07-31T13:05:00Z", 2 },
    { "UTC0", "2026-07-31T15:05+02:00", 2 },
    { "UTC0", "2026-07-31 13:05:30.5", 1 },
    { "CET-1CEST,M3.5.0,M10.5.0/3", "2026-07-31T15:05", 2 },
    { "UTC0", "13:05:30.500", 1 },
    { "UTC0", "13:00", 3 },
    { "UTC0", "[31/Jul/2026:15:05:00 +0200]", 2 },
    { "CET-1CEST,M3.5.0,M10.5.0/3", "15:05", 2 },
  }) do
    local zone, from, count = table.unpack(case)
    it(("takes %s where the zone is %s"):format(from, zone), function()
      assert.matches(("pause.count,%d,"):format(count), run(zone, from).out, 1, true)
    end)
  end

  it("takes a time of day for the one after the start, even where the day before is nearer", function()
    local long = shell.file("long.log", (shell.read(log()):gsub("T13:04", "T00:04")))
    local command = shell.command("run", "pause", long, "--format", "csv", "--from", "13:06Z")
    assert.matches("pause.count,1,", shell.run("TZ=UTC0 " .. command).out, 1, true)
  end)

  it("refuses a date that does not exist", function()
    for _, from in ipairs({ "2026-02-30T10:00:00Z", "2026-13-01T10:00", "2026-07-31T13:05:00X", "25:00" }) do
      assert.matches("--from takes a time", run("UTC0", from).err, 1, true)
    end
  end)
end)

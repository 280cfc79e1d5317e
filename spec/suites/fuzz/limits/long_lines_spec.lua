-- A Lua pattern that backtracks takes hours on a line of a megabyte.
local inputs = require "spec.suites.fuzz.limits.inputs"
local shell = require "spec.support.shell"

local JVM8, V8 = "spec/fixtures/jvmlog/jdk8-g1.log", "spec/fixtures/v8/node20-basic.log"
local SCAVENGE = "[7:0x1]  9 ms: Scavenge 4.0 (5.0) -> 3.0 (6.0) MB, 0.50 / 0.00 ms  (average mu = 1.000) "

-- The log that comes first, the start of the line, and what the line then repeats.
local LINES = {
  { JVM8, "   [Eden: 24.0M(24.0M)->0.0B(20.0M) ", "x" },
  { JVM8, "   [Eden: ", "(" },
  { JVM8, "99.000: [GC concurrent-", "x" },
  { JVM8, "99.000: [CMS-concurrent-", "x" },
  { JVM8, "99.000: ", "[GC]" },
  { V8, SCAVENGE, "x" },
}

describe("a very long line, under a cap on memory and time #unsanitized,", function()
  for _, line in ipairs(LINES) do
    local log, start, unit = table.unpack(line)
    it(("is soon passed: %s%s..."):format(start, unit), function()
      local content = shell.read(log) .. start .. unit:rep(1000000 // #unit) .. "\n"
      local ran = inputs.run { words = { "report", shell.file("log", content) } }
      assert(ran.status == 0, ran.err)
      assert.matches("pause", ran.out)
    end)
  end
end)

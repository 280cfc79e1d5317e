-- Gives each numeric field of saved states and results an extreme value. Run by `make test-sweeps`.
local seeds = require "spec.suites.fuzz.seeds"
local shell = require "spec.support.shell"

local EXTREMES = { "0", "-1", "300000000", "9223372036854775807", "-9223372036854775808", "1e308", "null" }
local NUMBER = "%-?%d[%d.e+-]*"

describe("a saved state or result with an extreme number #unsanitized", function()
  for i, input in ipairs(seeds.saved()) do
    it("gives figures or a refusal, and ends: seed " .. i, function()
      local directory, seen = shell.directory(), {}
      for name in input:gmatch('"([%w_]+)": ?' .. NUMBER) do
        for _, extreme in ipairs(seen[name] and {} or EXTREMES) do
          local changed = input:gsub(('("%s": ?)%s'):format(name, NUMBER), "%1" .. extreme)
          shell.write(("%s/%s=%s"):format(directory, name, extreme), changed)
        end
        seen[name] = true
      end
      local line = ("ulimit -t 60; %s/spec/replay %s/*"):format(shell.build, directory)
      assert.same({ status = 0, out = "", err = "" }, shell.run(line))
    end)
  end
end)

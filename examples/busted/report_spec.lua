-- Run it from this directory: busted --lua=lua5.4 report_spec.lua
require "gcm.busted"
local report = require "report"

describe("report.render", function()
  it("allocates little more than its text", function()
    local lines = {}
    for i = 1, 100 do
      lines[i] = ("line %3d of the report"):format(i)
    end
    assert.within_budget(function()
      report.render(lines)
    end, "alloc.bytes/op < 8KiB")
  end)
end)

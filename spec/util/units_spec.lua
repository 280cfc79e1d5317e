local statistics = require "gcm.util.statistics"
local units = require "gcm.util.units"

describe("a quantity", function()
  it("is read with its unit", function()
    assert.same({ 1500000, "ns" }, { units.parse("1.5ms") })
    assert.same({ 4194304, "bytes" }, { units.parse("4 MiB") })
    assert.same({ 0.025, "ratio" }, { units.parse("2.5%") })
    assert.same({ 20000000, "bytes/s" }, { units.parse("20MB/s") })
    assert.same({ 1000 }, { units.parse("1e3") })
    assert.is_nil(units.parse("10 parsecs"))
  end)

  it("is shown to three digits", function()
    assert.equal("1.50 ms", units.format(1500000, "ns"))
    assert.equal("1.00 s", units.format(999999999, "ns"))
    assert.equal("-2.00 KiB/s", units.format(-2048, "bytes/s"))
    assert.equal("1,234,567", units.format(1234567, "count"))
    assert.equal("12.3 %", units.format(0.1234, "ratio"))
  end)
end)

describe("the median's interval", function()
  -- The ranks of the sign test's published tables at 95 %.
  for n, rank in pairs({ [5] = 1, [8] = 1, [9] = 2, [20] = 6, [100] = 40 }) do
    it(("of %d values starts at rank %d"):format(n, rank), function()
      local values = {}
      for i = 1, n do
        values[i] = n + 1 - i
      end
      assert.same({ median = (n + 1) / 2, low = rank, high = n + 1 - rank, n = n }, statistics.spread(values))
    end)
  end
end)

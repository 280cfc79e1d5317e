local memo = require "gcm.util.memo"

describe("a memo", function()
  it("computes a short text once, and keeps no long one", function()
    local calls = 0
    local sizes = memo(function(text)
      calls = calls + 1
      return #text
    end)
    local long = ("x"):rep(1 << 20)
    assert.same({ 3, 3, 1 << 20 }, { sizes.abc, sizes.abc, sizes[long] })
    assert.equal(2, calls)
    assert.is_nil(rawget(sizes, long))
  end)
end)

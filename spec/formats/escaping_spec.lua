local gcm = require "gcm"
local json = require "dkjson"
local scripts = require "spec.support.scripts"

describe("text from a trace", function()
  local result = assert(
    gcm.run(
      "pause",
      gcm.events { scripts.pause(0, 5, { reason = '=a,"b"\27[2J\n\xff\u{9b}é' }) },
      { table = "pause" }
    )
  )

  it("cannot steer a terminal", function()
    assert.matches([[=a,"b"\x1b[2J\x0a\xff\xc2\x9bé]], result:write("text"), 1, true)
  end)

  it("is valid in JSON", function()
    local written = result:write("json")
    assert.is_number(utf8.len(written))
    assert.equal('=a,"b"\27[2J\n\u{fffd}\u{9b}é', json.decode(written).results[1].tables.pause[1].reason)
  end)

  it("is one cell and no formula in CSV", function()
    assert.matches('\r\n"\'=a,""b""\\x1b[2J\\x0a\\xff\\xc2\\x9bé",1,5,', result:write("csv"), 1, true)
  end)
end)

describe("JSON", function()
  it("has null for what did not come, and objects where they are empty", function()
    local written =
      assert(gcm.run("pause", gcm.events { scripts.pause(0, 5, { pid = 1 }) }, { pid = 2 })):write("json")
    assert.matches('"pause.max": {"value":null,"unit":"ns","better":"lower"}', written, 1, true)
    assert.matches('"scope": {},.*"missing": {},.*"summary": {},', written)
  end)
end)

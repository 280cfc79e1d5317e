local Gctrace = require "gcm.record.runtimes.go.gctrace"

local SECOND = 1000000000

local function line(cycle, seconds)
  local rest =
    "2%: 1+7+2 ms clock, 2+0/1.7/9.9+4 ms cpu, 23->23->10 MB, 30 MB goal, 0 MB stacks, 0 MB globals, 2 P"
  return ("gc %d @%.3fs %s\n"):format(cycle, seconds, rest)
end

local function splitter(show_all)
  local got = { shown = "", runs = {} }
  return Gctrace.new(function(run, text)
    got.runs[#got.runs + 1] = not run.text and run or nil
    run.text = (run.text or "") .. text
  end, function(text)
    got.shown = got.shown .. text
  end, show_all),
    got
end

describe("taking gctrace out of standard error", function()
  it("does not depend on how the bytes arrive", function()
    local stream, got = splitter(false)
    stream:feed("before\ngc ", SECOND)
    for byte in (line(1, 0.5):sub(4) .. "gc is fine\nafter"):gmatch(".") do
      stream:feed(byte, SECOND)
    end
    assert.equal("before\ngc is fine\nafter", got.shown)
    assert.equal(line(1, 0.5), got.runs[1].text)
    assert.equal(490000000, got.runs[1].origin)
  end)

  it("shows the lines to a user who asked for them", function()
    local stream, got = splitter(true)
    stream:feed(line(1, 0.5), SECOND)
    assert.same({ line(1, 0.5), line(1, 0.5) }, { got.shown, got.runs[1].text })
  end)

  it("hides the notice of a periodic cycle, whose line ending is a write of its own", function()
    for show_all, shown in pairs { [false] = "", [true] = "GC forced\n" } do
      local stream, got = splitter(show_all)
      stream:feed("GC forced", SECOND)
      stream:feed("\nGC forced by the user\n", SECOND)
      assert.equal(shown .. "GC forced by the user\n", got.shown)
    end
  end)

  it("gives a torn line to both sides", function()
    local stream, got = splitter(false)
    local torn = line(1, 0.5):gsub("clock, ", "%0request failed\n")
    stream:feed(torn .. "private\n", SECOND)
    assert.same({ torn .. "private\n", torn }, { got.shown, got.runs[1].text })
  end)

  it("tells processes apart", function()
    local stream, got = splitter(false)
    stream:feed(line(1, 1), 11 * SECOND)
    stream:feed(line(1, 0.1), 12 * SECOND)
    stream:feed(line(2, 1.1), 13 * SECOND)
    stream:feed(line(2, 4), 14 * SECOND)
    assert.same(
      { line(1, 1) .. line(2, 4), line(1, 0.1) .. line(2, 1.1) },
      { got.runs[1].text, got.runs[2].text }
    )
  end)
end)

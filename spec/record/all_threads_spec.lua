local all_threads = require "gcm.record.all_threads"

-- Opens the events of a process whose threads are each of `lists` in turn, as each opening ends.
local function open(lists, errno)
  local calls, opened = {}, 0
  local code, is_complete = all_threads.open {
    threads = function()
      return lists[math.min(opened + 1, #lists)]
    end,
    open = function()
      opened = opened + 1
      table.insert(calls, "open")
      return errno
    end,
    close = function()
      table.insert(calls, "close")
    end,
  }
  return { table.concat(calls, " "), is_complete, code }
end

describe("attaching to a process", function()
  it("opens the events once if no thread starts", function()
    assert.same({ "open", true }, open({ { 1, 2 }, { 1 } }))
  end)

  it("opens them again for a thread that starts meanwhile, even as another ends", function()
    assert.same({ "open close open", true }, open({ { 1, 2 }, { 1, 3 } }))
  end)

  it("leaves them open, and tells, if threads keep starting", function()
    local calls = "open close open close open close open"
    assert.same({ calls, false }, open({ { 1 }, { 2 }, { 3 }, { 4 }, { 5 } }))
  end)

  it("gives up when the kernel refuses", function()
    assert.same({ "open", false, 13 }, open({ { 1 }, { 2 } }, 13))
  end)
end)

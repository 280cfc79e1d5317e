local shell = require "spec.support.shell"

-- A log of pauses that end at these uptimes, and last as many ms.
local function log_of(...)
  local lines = {}
  for index, second in ipairs { ... } do
    lines[index] = ("[%d.000s][info][gc] GC(%d) Pause Young (Normal) 9M->1M(64M) %d.000ms\n"):format(
      second,
      second,
      second
    )
  end
  return table.concat(lines)
end

local function folder_of(files)
  local folder = shell.directory()
  for name, text in pairs(files) do
    shell.write(folder .. "/" .. name, text)
  end
  return folder
end

local function pauses_in(path)
  local lengths = {}
  for index, pause in ipairs(shell.dump("gc.pause", path)) do
    lengths[index] = pause.duration // 1000000
  end
  return lengths
end

describe("a rotated log", function()
  local ring =
    { ["gc.log.2"] = log_of(1), ["gc.log.0"] = log_of(2), ["gc.log.1"] = log_of(3), ["gc.log"] = log_of(4) }

  it("is read around the JVM's ring", function()
    assert.same({ 1, 2, 3, 4 }, pauses_in(folder_of(ring) .. "/gc.log"))
  end)

  it("is read once, however it is named", function()
    local folder = folder_of(ring)
    for _, traces in ipairs {
      { folder },
      { folder .. "/gc.log", folder .. "/gc.log.0", folder .. "/gc.log.2" },
    } do
      local report = shell.json("run", "pause", table.unpack(traces))
      assert.equal(10000000, report.results[1].values["pause.total"].value)
    end
  end)

  it("gives a numbered file alone when that is asked for", function()
    assert.same({ 2 }, pauses_in(folder_of(ring) .. "/gc.log.0"))
  end)

  it("is read from logrotate's highest number down, compressed or not", function()
    local folder = folder_of {
      ["gc.log.3"] = log_of(1),
      ["gc.log.2"] = log_of(2),
      ["gc.log.1"] = log_of(3),
      ["gc.log"] = log_of(4),
    }
    shell.run("gzip " .. shell.quote(folder .. "/gc.log.3"))
    assert.same({ 1, 2, 3, 4 }, pauses_in(folder .. "/gc.log"))
  end)

  it("is found from a file that is still empty", function()
    assert.same({ 1 }, pauses_in(folder_of { ["gc.log.0"] = log_of(1), ["gc.log"] = "" } .. "/gc.log"))
  end)

  it("leaves out files of another kind", function()
    local folder =
      folder_of { ["gc.log.0"] = "notes\n", ["gc.log.12345"] = log_of(9), ["gc.log"] = log_of(1) }
    assert.same({ 1 }, pauses_in(folder .. "/gc.log"))
  end)

  it("keeps the files of two runs apart", function()
    local folder = folder_of {
      ["gc.log.0"] = log_of(2, 9),
      ["gc.log.1"] = log_of(20),
      ["gc.log.2"] = log_of(5),
      ["gc.log"] = log_of(7),
    }
    shell.run("touch -d yesterday " .. shell.quote(folder .. "/gc.log.0"))
    assert.same({ 2, 9, 20, 5, 7 }, pauses_in(folder .. "/gc.log"))
  end)

  it("follows JDK 8's names, and a record from one file into the next", function()
    local folder = folder_of {
      ["gc.log.1"] = "1.000: [GC 9K->1K(64K), 0.0010000 secs]\n2.000: [GC 2.000: [ParNew\n",
      ["gc.log.0.current"] = ": 9K->1K(9K), 0.0019000 secs] 9K->1K(64K), 0.0020000 secs]\n"
        .. "3.000: [GC 9K->1K(64K), 0.0030000 secs]\n",
    }
    assert.same({ 1, 2, 3 }, pauses_in(folder .. "/gc.log.0.current"))
    assert.same({ 1, 2, 3 }, pauses_in(folder))
  end)
end)

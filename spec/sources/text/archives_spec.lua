local logs = require "spec.support.logs"
local shell = require "spec.support.shell"

local MS = 1000000

-- The lengths are powers of two, so a total says which pauses it holds.
local function pause(id)
  return ("[%d.000s][gc] GC(%d) Pause Young (Normal) 9M->1M(64M) %d.000ms\n"):format(id + 1, id, 1 << id)
end

local function folder_of(files, line)
  local folder = shell.directory()
  for name, text in pairs(files) do
    shell.write(folder .. "/" .. name, text)
  end
  assert.equal(0, shell.run(("cd %s && %s"):format(folder, line or "true")).status)
  return folder
end

local function read(...)
  local report = shell.json("run", "pause", ...)
  local total = report.results[1].values["pause.total"].value
  return total // MS, report.inputs[1], table.concat(report.warnings, "\n")
end

describe("an archive", function()
  it("reads like the recording's directory that it holds, and leaves nothing behind", function()
    local function results(path, scratch)
      local line = shell.command("run", "pause", "why", path, "--format", "csv")
      return shell.run(("TMPDIR=%s %s"):format(scratch, line)).out
    end
    local recording, scratch = "examples/traces/jvm-neighbour.data", shell.directory()
    local expected = results(recording, scratch)
    assert.matches("why%.cpu_wait", expected)
    for _, name in ipairs { "logs.tar.gz", "logs.zip" } do
      assert.equal(expected, results(logs.archive(recording, name), scratch))
    end
    assert.equal("", shell.run("ls -A " .. scratch).out)
  end)

  it("writes no file outside its own place, and follows no link", function()
    local folder = folder_of(
      { ["gc.log"] = pause(0), other = pause(5) },
      'ln -s "$PWD/other" gc.log.1 && mkdir scratch && '
        .. "tar -cPf logs.tar --transform 's,^gc.log$,../../gc.log,' gc.log gc.log.1 && rm gc.log"
    )
    local line = shell.command("run", "pause", folder .. "/logs.tar")
    local ran = shell.run(("TMPDIR=%s/scratch %s"):format(folder, line))
    assert.matches("pause +1 +1.00 ms", ran.out)
    assert.equal("gc.log.1\nlogs.tar\nother\nscratch\n", shell.run("ls -A " .. folder).out)
  end)

  it("is cut when it ends too soon, and gives what it holds", function()
    local files = { ["gc.log"] = pause(0), notes = ("x"):rep(9000) }
    local folder = folder_of(files, "tar cf - gc.log notes | head -c 4000 >logs.tar")
    local total, input, warnings = read(folder .. "/logs.tar")
    assert.same({ 1, true }, { total, input.truncated })
    assert.matches("the archive is cut short", warnings)
  end)

  it("is refused with the cause if it is locked, holds no trace, or comes through a pipe", function()
    local files = { ["gc.log"] = pause(0), notes = "x" }
    local folder = folder_of(files, "zip -qP word locked gc.log && zip -q notes.zip notes")
    for line, cause in pairs {
      [shell.command("run", "pause", folder .. "/locked.zip")] = "cannot unpack it: Passphrase required",
      [shell.command("run", "pause", folder .. "/notes.zip")] = "the archive holds no trace",
      [("cat %s/notes.zip | "):format(folder) .. shell.command("run", "pause", "-")] = "save it as a file",
    } do
      local ran = shell.run(line)
      assert.equal(3, ran.status)
      assert.matches(cause, ran.err, 1, true)
    end
  end)

  it("is refused when it expands beyond the limit #unsanitized", function()
    local folder = folder_of({}, "truncate -s 300M zeros && tar cf - zeros | zstd -q >logs.tar.zst")
    assert.matches("limit of 2000 times", shell.gcm("run", "pause", folder .. "/logs.tar.zst").err)
  end)

  it("is read from a directory only if that has nothing else", function()
    local parts = { ["gc.log.2"] = pause(0), ["gc.log.1"] = pause(1) }
    assert.equal(3, (read(folder_of(parts, "zip -qm a gc.log.1 && zip -qm b gc.log.2"))))
    local total, _, warnings = read(folder_of({ ["gc.log"] = pause(0) }, "zip -q copy gc.log"))
    assert.equal(1, total)
    assert.matches("skipped what is no trace: copy.zip", warnings)
  end)
end)

describe("the rotated files of a log", function()
  it("may have dates in their names", function()
    local names = "gc.log-2024050%d gc.log.2024-05-0%d gc.log.2024050%d-120000 gc__2024-05-0%d_00-00-00.log"
    for name in names:gmatch("%S+") do
      local files = { [name:format(1)] = pause(0), [name:format(2)] = pause(1), ["gc.log"] = pause(2) }
      local total, input = read(folder_of(files) .. "/gc.log")
      assert.same({ 7, 0 }, { total, input.lost })
    end
  end)

  it("are one log in a directory, even without the one being written or beside a packed copy", function()
    assert.equal(3, (read(folder_of { ["gc.log.0"] = pause(0), ["gc.log.1"] = pause(1) })))
    assert.equal(1, (read(folder_of({ ["gc.log"] = pause(0) }, "gzip -k gc.log"))))
  end)

  it("are not passed over in silence if they cannot be read with it", function()
    local files = { ["gc.log"] = pause(0), ["gc.log.1.7z"] = "7z\xbc\xaf\x27\x1c\0\4\1\2\3\4" }
    files["gc.log.2"] = "1.000: [GC 9K->1K(64K), 0.0010000 secs]\n"
    local _, input, warnings = read(folder_of(files) .. "/gc.log")
    assert.equal(1, input.lost)
    assert.matches("gc.log.1.7z is packed in a way that gcm does not read", warnings, 1, true)
    assert.matches("gc.log.2 is a log of another kind", warnings, 1, true)
  end)
end)

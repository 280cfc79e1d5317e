-- Files, disks and pipes that fail under gcm.
local inputs = require "spec.suites.fuzz.limits.inputs"
local perfdata = require "spec.support.perfdata"
local shell = require "spec.support.shell"

local LOG, script = inputs.LOG, inputs.script

describe("a file that shrinks while it is read", function()
  local function samples()
    local w, records = perfdata.writer(), {}
    for time = 1, 20000 do
      records[time] = w:sample { time = time } .. (time % 100 == 0 and w:round() or "")
    end
    return w:file(records)
  end

  for kind, content in pairs {
    ["perf.data"] = samples,
    log = function()
      return shell.read(LOG) .. ("a line of the application\n"):rep(20000) .. shell.read(LOG)
    end,
    jfr = function()
      return shell.read("spec/fixtures/jfr/jdk25-g1-profile.jfr"):rep(4)
    end,
  } do
    it("is an error: " .. kind, function()
      local path = shell.file("shrinking", content())
      local body = ([[assert(io.open(%q, "w")):close() m:sum("n", "count"):observe("*", 1)]]):format(path)
      local ran = shell.gcm("run", script(body), path, "--unrestricted")
      assert.matches("shrinking: at offset %d+: the file shrank", ran.err)
      assert.equal(3, ran.status)
    end)
  end
end)

describe("a closed pipe", function()
  it("is an error, not a signal", function()
    local ran =
      shell.run(("(%s; echo $? >&2) | true"):format(shell.command("dump", "spec/fixtures/perf/pipe.data")))
    assert.equal("3\n", ran.err)
  end)
end)

describe("a full disk", function()
  local PERF, JFR = "spec/fixtures/perf/pipe.data", "spec/fixtures/jfr/jdk11-g1.jfr.gz"

  local function fails(line, message)
    local ran = shell.run(line)
    assert.matches(message, ran.err)
    assert.equal(3, ran.status)
  end

  for _, words in ipairs {
    { "run", "pause", LOG },
    { "report", LOG, "--format", "html" },
    { "dump", PERF },
    { "events", PERF },
    { "compare", "pause", LOG, LOG },
    { "list" },
    { "--help" },
    { "--version" },
  } do
    it("under standard output is an error of gcm " .. words[1], function()
      fails(shell.command(table.unpack(words)) .. " > /dev/full", "standard output: No space left")
    end)
  end

  -- No file can grow past 512 or 1024 bytes, as the shell counts.
  local FULL = "ulimit -f 1; "

  it("under -o is an error that keeps the old file and leaves no other", function()
    local path = shell.file("report.html", "old")
    fails(FULL .. shell.command("report", LOG, "-o", path), "report.html: File too large")
    assert.equal("old", shell.run(("find %s -type f | xargs cat"):format(path:match("(.*)/"))).out)
  end)

  local w = perfdata.writer()
  for what, line in pairs {
    ["the unpacked copy of a file"] = function()
      return shell.command("run", "pause", JFR)
    end,
    ["the copy of a pipe"] = function()
      return ("cat %s | %s"):format(LOG, shell.command("run", "pause", "-", "--by", "iteration"))
    end,
    ["records that wait to be ordered"] = function()
      local case = inputs.stream(w:pipe {}, w:sample { time = 1, raw = ("x"):rep(60004) }, 600)
      return case.feed .. " | " .. shell.command("run", script [[m:on("*", function() end)]], "-")
    end,
  } do
    it("in TMPDIR is an error that leaves nothing there: " .. what, function()
      local directory = shell.directory()
      fails(("export TMPDIR=%s; %s%s"):format(directory, FULL, line()), "temporary file.*File too large")
      assert.equal("", shell.run("ls -A " .. directory).out)
    end)
  end
end)

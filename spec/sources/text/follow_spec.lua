-- A followed log that logrotate copies and empties while gcm is not looking.
local json = require "dkjson"
local shell = require "spec.support.shell"

-- These have no numbers, so only the file can tell what is missing.
local function pauses(from, to)
  local lines = {}
  for second = from, to do
    lines[#lines + 1] = ("%d.000: [GC 9K->1K(64K), 0.0010000 secs]\n"):format(second)
  end
  return table.concat(lines)
end

-- Follows ten pauses and half a line, and stops gcm while `rotate` runs in the log's directory.
local function follow(rotate, count)
  local log = shell.file("gc.log", pauses(1, 11):sub(1, -20))
  local command =
    shell.command("watch", "pause", log, "--every", "50ms", "--count", "400", "--format", "json")
  local pipe = assert(io.popen("unset LD_PRELOAD; echo $$; exec 2>/dev/null " .. command))
  local pid = pipe:read("l")
  local function read_until(wanted)
    local result
    repeat
      result = json.decode(pipe:read("l"))
    until result.results[1].values["pause.count"].value >= wanted
    return result
  end
  read_until(10)
  local script = "kill -STOP %s; cd %s; printf %%s %s >gc.log; %s; kill -CONT %s"
  shell.run(script:format(pid, log:match("^(.*)/"), shell.quote(pauses(1, 15)), rotate, pid))
  local result = read_until(count)
  shell.run("kill -INT " .. pid)
  pipe:read("a")
  pipe:close()
  return { result.results[1].values["pause.count"].value, result.inputs[1].lost },
    table.concat(result.warnings)
end

local function write(from, to)
  return ("printf %%s %s >gc.log"):format(shell.quote(pauses(from, to)))
end

describe("a followed log that is copied and emptied", function()
  it("is read on in the copy", function()
    assert.same({ 17, 0 }, (follow("cp gc.log gc.log.1; " .. write(16, 17), 17)))
  end)

  it("is noticed even if it has grown past the old end, and its copy is packed", function()
    assert.same({ 40, 0 }, (follow("xz -c gc.log >gc.log.1.xz; " .. write(16, 40), 40)))
  end)

  it("is read through several copies", function()
    local twice = "cp gc.log gc.log.2; touch -d '-1 min' gc.log.2; %s; cp gc.log gc.log.1; %s"
    assert.same({ 22, 0 }, (follow(twice:format(write(16, 20), write(21, 22)), 22)))
  end)

  it("counts a loss if there is no copy", function()
    local figures, warnings = follow(write(16, 17), 12)
    assert.equal(12, figures[1])
    assert.is_true(figures[2] > 0)
    assert.matches("was emptied while it was followed", warnings)
  end)
end)

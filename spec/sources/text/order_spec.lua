-- Lines that are repeated, out of order, or inside an export. property_spec.lua has them on real logs.
local logs = require "spec.support.logs"
local shell = require "spec.support.shell"

local function unified(n)
  return ("[%d.000s][info][gc] GC(%d) Pause Young (Normal) 9M->1M(64M) 10.000ms"):format(n, n)
end

local function legacy(n)
  return ("%d.000: [GC [ParNew\n: 9K->1K(9K), 0.0090000 secs] 9K->1K(64K), 0.0100000 secs]"):format(n)
end

local function node(n, pid)
  local line = "[%d:0x5a0] %d ms: Scavenge 7.3 (7.5) -> 7.3 (11.7) MB, 10.00 / 0.00 ms  task; "
  return line:format(pid or 700, n * 1000)
end

local function go(n, share)
  local line = "gc %d @%d.000s %d%%: 4+2+6 ms clock, 4+0/0/0+6 ms cpu, 4->5->2 MB, 5 MB goal, 1 P"
  return line:format(n, n, share or 1)
end

local function count(record, from, to, ...)
  local lines = {}
  for n = from, to do
    lines[#lines + 1] = record(n, ...)
  end
  return lines
end

local function read(log)
  local text = type(log) == "table" and logs.text_of(log) or log
  local report = shell.json("run", "pause", shell.file("gc.log", text))
  local values, input = report.results[1].values, report.inputs[1]
  return {
    total = values["pause.total"].value,
    share = values["pause.share"].value,
    lost = input.lost,
    truncated = input.truncated,
  }, table.concat(report.warnings, "\n")
end

for name, record in pairs { ["a unified log"] = unified, ["a JDK 8 log"] = legacy, Node = node, Go = go } do
  describe("the records of " .. name, function()
    local lines, clean = count(record, 1, 6000), nil
    setup(function()
      clean = read(lines)
    end)

    it("are put back in order, all through a long log", function()
      local swapped = logs.slice(lines, 1, #lines)
      for index = 1, #lines - 20, 37 do
        table.insert(swapped, index + 1 + index % 20, table.remove(swapped, index))
      end
      local figures, warnings = read(swapped)
      assert.same(clean, figures)
      assert.matches("out of order", warnings)
    end)

    it("count once when a long stretch comes again", function()
      assert.same(clean, (read(logs.join(logs.slice(lines, 1, 5500), logs.slice(lines, 100, #lines)))))
    end)

    it("count once when an older part runs into a newer one before it", function()
      local newer, older = logs.slice(lines, 2000, #lines), logs.slice(lines, 1, 2500)
      assert.equal(clean.total, read(logs.join(newer, older)).total)
    end)

    it("fail --strict when one is too late to be put right", function()
      local late = logs.slice(lines, 1, #lines)
      table.insert(late, 5000, table.remove(late, 10))
      local figures = read(late)
      assert.equal(clean.total, figures.total)
      assert.is_true(figures.lost > 0)
    end)

    it("are all read from one line", function()
      local few = logs.slice(lines, 1, 20)
      assert.same(read(few), (read(table.concat(few, " "):gsub("\n", "") .. "\n")))
    end)

    it("are read from a newest-first export that is too long for one line or for memory", function()
      local export = logs.exports["JSON on one line"](logs.reversed(lines))
      local figures, warnings = read((export:gsub('"id":"', "%0" .. ("x"):rep(200))))
      assert.same(clean, figures)
      assert.matches("newest first", warnings)
    end)
  end)
end

describe("lines that look repeated", function()
  it("all count where a program can write them twice in a millisecond", function()
    local short = node(1):gsub("10%.00", "0.20")
    local second = short:gsub("1000", "2000")
    local third = short:gsub("1000", "3000")
    assert.equal(4 * 200000, read { short, short, short, second }.total)
    assert.equal(5 * 200000, read { short, second, second, third, third }.total)
  end)

  it("do not hide a restart whose first lines are the same", function()
    local banner = "[0.004s][info][gc] Using G1"
    local figures, warnings = read { banner, unified(1), banner, (unified(1):gsub("10.000ms", "20.000ms")) }
    assert.equal(30000000, figures.total)
    assert.matches("several runs", warnings)
  end)
end)

describe("the share of a log with several runs", function()
  it("adds up runs that follow each other", function()
    assert.near(0.01, read(logs.join(count(node, 1, 50, 700), count(node, 1, 50, 800))).share, 0.0005)
    assert.near(0.01, read(logs.join(count(go, 1, 50, 1), count(go, 1, 50, 2))).share, 0.0005)
  end)

  it("is never more than all of the time", function()
    assert.is_true(read({ node(1, 700), node(1, 800), node(1, 900) }).share <= 1)
  end)

  it("is that of one process where they overlap", function()
    local lines = {}
    for n = 1, 100 do
      lines[n] = node((n + 1) // 2, 700 + n % 2)
    end
    assert.near(0.01, read(lines).share, 0.0005)
  end)
end)

describe("an export", function()
  local lines = count(unified, 1, 4)
  local function export(format)
    return (logs.text_of(lines):gsub("[^\n]+", format))
  end

  it("is read in its other shapes", function()
    for _, text in ipairs {
      export '{"event":{"original":"%0"},"message":"%0"}',
      export '2024-05-01T12:00:00.123456789Z stdout F {"msg":"%0"}',
      export '{"log":"%0","stream":"stdout","kubernetes":{"pod":"web"}}',
      (export('{"log":"%0"}'):gsub("\n", "")),
      export '"%0"',
      ",message,host,\n" .. export "0,%0, web,",
      export '"2024-05-01","%0","web"',
      "Search results\n\nTime\tMessage\tHost\n" .. export "12:00\t%0\tweb",
      ('{"content":"%s"}'):format(table.concat(lines, "\\r\\n")),
      ('time,log\n1,"%s"\n'):format(table.concat(lines, "\n")),
      (export("%0"):gsub(">", "&gt;")),
    } do
      assert.same(read(lines), (read(text)), text)
    end
  end)

  it("is cut when it ends inside its document", function()
    local figures = read(logs.exports["JSON on one line"](lines):sub(1, -30))
    assert.same({ 30000000, true }, { figures.total, figures.truncated })
  end)

  it("counts a syntax error as a loss, and names its line", function()
    local figures, warnings = read((logs.exports["indented JSON"](lines):gsub('"text": "%[4', "text: '[4")))
    assert.is_true(figures.lost > 0)
    assert.matches("not valid JSON or CSV at line 15", warnings)
  end)

  it("is left whole for a source that reads JSON itself", function()
    local script = shell.file(
      "mine.lua",
      [[return require("gcm").source("mine", { detect = function(line) return line:find('^{"pause":') end },
        function(s)
          local emit = s:event("mine.gc", { line = "text" })
          s:on(function(line) emit { line = line } end)
        end)]]
    )
    local dump = shell.command("dump", shell.file("gc.log", '{"pause":1,"kind":"young"}\n{"pause":2}\n'))
    local _, events = shell.run(("GCM_PATH=%s %s"):format(script, dump)).out:gsub('"line":"{', "")
    assert.equal(2, events)
  end)
end)

-- Logs as they really arrive give the clean file's result.
local json = require "dkjson"
local shell = require "spec.support.shell"

local function each_line(change)
  return function(text)
    local number = 0
    return (
      text:gsub("([^\n]*)\n", function(line)
        number = number + 1
        return change(line, number) .. "\n"
      end)
    )
  end
end

local function prefixed(prefix)
  return each_line(function(line)
    return prefix .. line
  end)
end

local function utf16(unit, mark)
  return function(text)
    return (mark and unit:pack(0xfeff) or "")
      .. ("é\n" .. text):gsub("\n", "\r\n"):gsub(utf8.charpattern, function(character)
        return unit:pack(utf8.codepoint(character))
      end)
  end
end

local STAMP = "2024-05-01T12:00:00.123456789Z "

local function docker(text, stream)
  return ('{"log":%s,"stream":"%s","time":"2024-05-01T12:00:00.1Z"}'):format(
    json.encode(text):gsub(">", "\\u003e"),
    stream or "stdout"
  )
end

local WAYS = {
  ["with CRLF"] = each_line(function(line)
    return line .. "\r"
  end),
  ["with spaces at the ends of lines"] = each_line(function(line)
    return line .. "  "
  end),
  ["with CR"] = function(text)
    return (text:gsub("\n", "\r"))
  end,
  ["with a BOM"] = function(text)
    return "\xef\xbb\xbf" .. text
  end,
  ["without a last newline"] = function(text)
    return text:sub(1, -2)
  end,
  ["as UTF-16 from PowerShell"] = utf16("<I2", true),
  ["as big-endian UTF-16"] = utf16(">I2", true),
  ["as UTF-16 without a BOM"] = utf16("<I2", false),
  ["with decimal commas"] = function(text)
    return (text:gsub("(%d)%.(%d)", "%1,%2"))
  end,
  ["with no-break spaces"] = function(text)
    return (text:gsub(" ", "\u{a0}"))
  end,
  ["with colour codes"] = each_line(function(line)
    return "\27[1;32m" .. line:gsub("GC", "\27[0mGC\27[K") .. "\27[0m"
  end),
  ["from kubectl logs --timestamps"] = prefixed(STAMP),
  ["from kubectl logs --prefix --timestamps"] = prefixed("[pod/web-5d9/app] " .. STAMP),
  ["from journalctl"] = prefixed("May  1 12:00:00 host-1 java[812]: "),
  ["from journalctl -o short-iso"] = prefixed("2024-05-01T12:00:00+0200 host-1 java[812]: "),
  ["from rsyslog"] = prefixed("2024-05-01T12:00:00.123456+02:00 host-1 web: "),
  ["as RFC 5424 syslog"] = prefixed("<14>1 2024-05-01T12:00:00.123Z host-1 java 812 - - "),
  ["from docker compose"] = prefixed("\27[36mweb-1  | \27[0m" .. STAMP),
  ["from CRI, in pieces"] = each_line(function(line)
    local pieces = { "stdout P " .. line:sub(1, -9), "stderr F a warning", "stdout F " .. line:sub(-8) }
    return STAMP .. table.concat(pieces, "\n" .. STAMP)
  end),
  ["as Docker's json-file, in pieces"] = each_line(function(line)
    return docker(line:sub(1, -9))
      .. "\n"
      .. docker("a warning\n", "stderr")
      .. "\n"
      .. docker(line:sub(-8) .. "\n")
  end),
  ["among an application's output"] = each_line(function(line, number)
    return ("[INFO] request %d: Pause Young 999.000ms caf\xe9\n"):format(number) .. line
  end),
  ["long after an application's first output"] = function(text)
    return ("[INFO] starting up, with no GC (yet)\n"):rep(20000) .. text
  end,
  ["after a line beyond the limit"] = function(text)
    return ("x"):rep(3 << 20) .. "\n" .. text
  end,
  ["after the hole that copytruncate leaves"] = function(text)
    return ("\0"):rep(3 << 20) .. text
  end,
}

local function figures(path)
  local report = shell.json("run", "pause", "gc", path)
  return { report.results, report.warnings, report.inputs[1].lost, report.inputs[1].truncated }
end

for _, name in ipairs { "jdk17-g1.log", "jdk25-g1-none.log", "jdk8-cms.log" } do
  describe(name, function()
    local path = "spec/fixtures/jvmlog/" .. name
    local clean
    setup(function()
      clean = figures(path)
    end)
    for way, change in pairs(WAYS) do
      it("reads the same " .. way, function()
        assert.same(clean, figures(shell.file("gc.log", change(shell.read(path)))))
      end)
    end
  end)
end

describe("a damaged log", function()
  local function pause(id, ending)
    return ("[%d.000s][info][gc] GC(%d) Pause Young (Allocation Failure) 34M->4M(123M) %s"):format(
      id + 1,
      id,
      ending
    )
  end
  local function run(text)
    local report = shell.json("run", "pause", shell.file("gc.log", text))
    return report.results[1].values["pause.total"].value,
      report.inputs[1],
      table.concat(report.warnings, "\n")
  end

  it("counts a record that cannot be read, and names its line", function()
    local total, input, warnings =
      run(pause(0, "1.000ms\n") .. pause(1, "2.0#0ms\n") .. pause(2, "4.000ms\n"))
    assert.same({ 5000000, 1 }, { total, input.lost })
    assert.matches("gc.log: 1 record could not be read, and is left out: line 2\n", warnings)
  end)

  it("is marked as cut when it ends inside a record", function()
    local total, input, warnings = run(pause(0, "1.000ms\n") .. pause(1, "2"))
    assert.same({ 1000000, 0, true }, { total, input.lost, input.truncated })
    assert.matches("ends inside a record at line 2", warnings)
  end)

  it("names the limit of a line's length", function()
    local total, input, warnings =
      run(pause(0, "1.000ms\n") .. pause(1, (" "):rep(2 << 20) .. "2.000ms\n") .. pause(2, "?\n"))
    assert.same({ 1000000, 2 }, { total, input.lost })
    assert.matches("limit of 1048576 bytes", warnings)
    assert.matches("lines 2, 3", warnings)
  end)

  it("names the first line of an old record that never ends", function()
    local whole = "2.0: [GC (Allocation Failure)  30K->3K(99K), 0.0010000 secs]\n"
    local later = whole:gsub("^2", "4")
    local total, input, warnings =
      run(whole .. "3.000: [GC (Allocation Failure) 3.000: [ParNew\n" .. later .. "5.000: [GC [Par")
    assert.same({ 2000000, 1, true }, { total, input.lost, input.truncated })
    assert.matches("left out: line 2", warnings)
  end)

  it("warns when two containers take turns", function()
    local lines = {}
    for id = 0, 5 do
      lines[id + 1] = ("web-%d  | %s"):format(id % 2, pause(id, "1.000ms\n"))
    end
    assert.matches("several containers or processes", select(3, run(table.concat(lines))))
  end)
end)

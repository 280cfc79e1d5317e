-- gcm.source, as the author of a format meets it.
local json = require "dkjson"
local shell = require "spec.support.shell"

-- Runs gcm on `text` with a format whose function has this body.
local function gcm_with(body, text, options, ...)
  local script = shell.file(
    "toy.lua",
    ([[
    local gcm = require "gcm"
    gcm.source("toy", %s, function(s, detected)
      local emit = s:event("toy.line", { text = "text", n = "count", values = "table" })
      %s
    end)]]):format(
      options or '{ lines = { "toy" }, detect = function(line) return line:match("toy (%a+)") end }',
      body
    )
  )
  local log = shell.file("toy.log", text)
  return shell.run(("GCM_PATH=%s %s %s"):format(shell.quote(script), shell.command(...), shell.quote(log)))
end

local function events_of(body, text, options, glob)
  local ran, events = gcm_with(body, text, options, "dump", "--event", glob or "toy.line"), {}
  assert(ran.status == 0, ran.err)
  for line in ran.out:gmatch("[^\n]+") do
    table.insert(events, (json.decode(line)))
  end
  return events
end

local function texts_of(...)
  local texts = {}
  for index, e in ipairs(events_of(...)) do
    texts[index] = e.text
  end
  return texts
end

-- The values of a Lua expression list, with false for nil.
local function values_of(expressions)
  local body = [[s:on(function()
    local values = table.pack(%s)
    for i = 1, values.n do values[i] = values[i] or false end
    values.n = nil
    emit { values = values }
  end)]]
  return events_of(body:format(expressions), "toy x\n")[1].values
end

describe("a text source", function()
  it("gets the lines that it asked for, each in the first handler that fits", function()
    local body = [[
      s:on("warm", function(line, at) emit { text = "warm at " .. at } end)
      s:on("cold", function() emit { text = "unwanted" } end, "toy.other")
      s:on(function(line) emit { text = line .. "/" .. detected .. "/" .. s:line() } end)
      s:finish(function() emit { text = "end" } end)]]
    assert.same(
      { "toy one/one/2", "warm at 7", "toy cold/one/5", "end" },
      texts_of(body, "other\ntoy one\ntoy a warm\ncold\ntoy cold\n")
    )
  end)

  it("can ask for the next line, and look at the head first", function()
    local body = [[
      local first = s:head()()
      s:on(function(line)
        emit { text = first .. line }
        if line:find("\\$") then s:more() end
      end)]]
    assert.same({ "#toy a\\", "#b" }, texts_of(body, "#\ntoy a\\\nb\nc\n"))
  end)

  it("emits arguments, and keeps the latest line that it passed", function()
    local body = [[
      local emit_values = s:emitter("toy.line", { "text", "time", "n" })
      s:pass("tick")
      s:on(function() emit_values(s:passed() or "none", 5, s:line() + 0) end)]]
    local events = events_of(body, "toy a\ntick 1\ntick 2\ntoy b\ntoy c\n")
    assert.same({ "none", "tick 2", "none" }, { events[1].text, events[2].text, events[3].text })
    assert.same({ 5, 4 }, { events[2].time, events[2].n })
  end)

  for _, single_lines in ipairs { false, true } do
    it(("finds and numbers the lines of a large file with single_lines = %s"):format(single_lines), function()
      local cri = "2024-05-01T12:00:00.000000000Z stdout "
      local forms = {
        { "toy a" },
        { "t\27[1moy a" },
        { '{"log":"\\u0074oy a\\n"}' },
        { cri .. "P to", cri .. "F y a" },
        { "toy-1  | other", "web-1  | toy a" },
      }
      local lines, expected = {}, {}
      for round = 1, 40 do
        for _, line in ipairs(forms[(round - 1) // 8 + 1]) do
          table.insert(lines, line)
        end
        table.insert(expected, "toy a@" .. #lines)
        for _ = 1, 1000 do
          table.insert(lines, ("to y"):rep(round % 8 * 2) .. ("x"):rep(round))
        end
      end
      table.insert(expected, "end@" .. #lines)
      local body = [[
        s:on(function(line) emit { text = line .. "@" .. s:line() } end)
        s:finish(function() emit { text = "end@" .. s:line() } end)]]
      local options = ('{ lines = { "toy" }, detect = string.len, single_lines = %s }'):format(single_lines)
      assert.same(expected, texts_of(body, table.concat(lines, "\n") .. "\n", options))
    end)
  end

  it("keeps a stamp of its own that looks like a collector's", function()
    local options = '{ detect = function(line) return line:find("^%d+%-.*Z toy") end }'
    local body = 's:on(function(line) emit { time = s:date(line:match("%S+")) } end)'
    assert.equal(86400500000000, events_of(body, "1970-01-02T00:00:00.5Z toy\n", options)[1].time)
  end)

  it("gives a header apart from fields of the same names", function()
    local body = [[
      local wake = s:event("toy.wake", { pid = "id" })
      s:on(function() wake({ pid = 2 }, { pid = 1, tid = 1, comm = "app", stack = { "leaf", "root" } }) end)]]
    local e = events_of(body, "toy x\n", nil, "toy.wake")[1]
    assert.same({ 1, 2, "app", { "leaf", "root" } }, { e.pid, e.args.pid, e.comm, e.stack })
  end)

  it("reads numbers and dates exactly", function()
    assert.same(
      { 27033000, -1500, 3, false, false, false, 3600000000000, false },
      values_of [[s:number("27,033", 1e6), s:number("-1.5", 1000), s:number("2.5"), s:number("1x"),
        s:number(nil), s:number("99999999999", 1e9),
        s:date("1970-01-01T03:00:00+0200"), s:date("1970-13-01T00:00:00")]]
    )
    -- As `date -u +%s -d` gives them.
    assert.same(
      { 1709164800, 4107542400 },
      values_of 's:date("2024-02-29T00:00:00") // 1000000000, s:date("2100-03-01T00:00:00") // 1000000000'
    )
  end)

  it("reads a line by a template", function()
    assert.same(
      { 5, 7, "Full (a b)", 41 << 20, 1536, 20693000 },
      values_of [[s:template "{}{at}GC({int}) {text} {bytes}->{bytes} {ms}ms{end}"
        "GC( GC(7) Full (a b) 41M->1,5K 20.693ms "]]
    )
    assert.same({ 1500000000, "rest" }, values_of [[s:template "{{{s}} {text}"("..{1.5} rest", 3)]])
    assert.same({ false, false }, values_of [[s:template "{int}{end}" "12x", s:template "a"("a", 9)]])
  end)

  it("refuses a file with the line and the reason", function()
    local ran =
      gcm_with('s:on("v2", function() s:fail("version 2 is too new") end)', "toy a\ntoy v2\n", nil, "dump")
    assert.equal(3, ran.status)
    assert.matches("toy.log: at line 2: version 2 is too new", ran.err)
  end)

  for complaint, mistake in pairs {
    ["no field `txet`; the nearest is `text`"] = { "s:on(function() emit { txet = 'a' } end)" },
    ["belongs in the source's function"] = { "s:on(function() s:clock {} end)" },
    ["known only in handlers"] = { "s:wants('toy.line')" },
    ["cannot go on with `{sec}`"] = { "s:template '{sec}'" },
    ["plain text must follow"] = { "s:template '{text}{int}'" },
    ["has no option `line`"] = { "", "{ line = { 'toy' }, detect = print }" },
    ["needs the option `detect`"] = { "", "{}" },
  } do
    it("tells its author: " .. complaint, function()
      local ran = gcm_with(mistake[1], "toy a\n", mistake[2], "dump")
      assert.equal(2, ran.status)
      assert.matches("toy.lua:%d+: ", ran.err)
      assert.matches(complaint, ran.err, 1, true)
    end)
  end
end)

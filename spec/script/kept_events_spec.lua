local scripts = require "spec.support.scripts"
local shell = require "spec.support.shell"

-- A file, so that its events are delivered the way that real ones are. Every 100th is a full collection.
local function log()
  local lines = {}
  for i = 1, 400 do
    local name = i % 100 == 0 and "Pause Full (System.gc())" or "Pause Young (Normal) (G1 Evacuation Pause)"
    lines[i] = ("[%d.000s][info][gc] GC(%d) %s 9M->1M(64M) 1.000ms\n"):format(i, i, name)
  end
  return shell.file("gc.log", table.concat(lines))
end

describe("an event that is first kept after many calls", function()
  local BODY = [[local gaps, box, last = m:sum("gaps", "ns"), {}, nil
    local function keep(x) last = x end
    local sink = setmetatable({}, { __add = function(a) last = a end, __index = function(_, k) last = k end })
    m:on("gc.pause", function(e)
      if e.name == "Pause Full" then
        local earlier = last or box.e or box[1] or global or next(box)
        if earlier then gaps:add(e.time - earlier.time) end
        %s
      end
    end)]]
  local path

  setup(function()
    path = log()
  end)

  for _, keeping in ipairs({
    "last = e",
    "global = e",
    "box.e = e",
    "box[1] = e",
    "box[#box + 1] = e",
    "box[e] = true",
    "box = { e }",
    "last = last or e",
    "last = e or last",
    "keep(e)",
    "local _ = e + sink",
    "local _ = sink[e]",
    "(function() last = e end)()",
  }) do
    it("fails when it is read: " .. keeping, function()
      local body = BODY:format(";" .. keeping)
      assert.matches("test.lua:7: an event is valid only during its handler", scripts.failure(body, path))
    end)
  end

  it("fails as `args` too", function()
    local body = BODY:format("last = e.args"):gsub("earlier.time", "earlier.start")
    assert.matches("an event is valid only during its handler", scripts.failure(body, path))
  end)

  it("gives the right answer as a copy", function()
    assert.equal(300e9, scripts.run(BODY:format("last = gcm.copy(e)"), path):value("gaps"))
  end)

  it("is still an event to gcm's functions and to pairs", function()
    local body = [[local x = m:sum("x", "count")
      m:on("gc.pause", function(e)
        local fields = 0
        for _ in pairs(e) do fields = fields + 1 end
        local agree = gcm.field(e, "duration") == e.duration and gcm.copy(e).start == e.args.start
        x:add(agree and fields > 3 and tostring(e):find(e.name, 1, true) and 1 or 0)
      end)]]
    assert.equal(400, scripts.run(body, path):value("x"))
  end)

  it("cannot be changed", function()
    assert.matches("an event cannot be changed", scripts.failure(BODY:format("e.name = 1"), path))
  end)
end)

local Output = require "gcm.cli.output"
local console = require "gcm.cli.console"
local files = require "gcm.native.files"

local SCRIPT = [[
local gcm = require "gcm"

-- `gcm events TRACE` lists the events and fields that a trace has.
return gcm.metric("$NAME", "Pauses that are longer than a limit", function(m)
  local limit = m:param("limit", 1000000, "the longest pause that is not counted")
  local long = m:histogram("$NAME", "ns")
  m:on("gc.pause", { duration = { ">", limit } }, function(e)
    long:add(e.duration)
  end)
end)
]]

local SPEC = [[
local gcm = require "gcm"

local script = debug.getinfo(1, "S").source:sub(2):gsub("_spec%.lua$", ".lua")

describe("$NAME", function()
  it("counts only the long pauses", function()
    local trace = gcm.events {
      { event = "gc.pause", start = 0, duration = 400000 },
      { event = "gc.pause", start = 10000000, duration = 3000000 },
    }
    local result = assert(gcm.run({ script }, { trace }))
    assert.equal(1, result:value("$NAME.count"))
    assert.equal(3000000, result:value("$NAME.total"))
  end)
end)
]]

local NEXT_STEPS = [[
Wrote $STEM.lua and its spec.
  Run it:  gcm run $STEM.lua TRACE
  Test it: busted --lua=lua5.4 $STEM_spec.lua
]]

---@type gcm.Command
return {
  examples = { "gcm new long-pauses" },
  define = function(parser)
    parser:usage("Usage: gcm new NAME")
    parser:argument("name", "Writes NAME.lua and NAME_spec.lua."):argname("NAME")
  end,
  run = function(args)
    local stem = args.name:gsub("%.lua$", "")
    local name = stem:match("[^/]*$")
    console.check(name:find("^%a[%w_.-]*$"), "a metric's name has only letters, digits, `-`, `_` and `.`")
    local planned = {
      { path = stem .. ".lua", text = SCRIPT },
      { path = stem .. "_spec.lua", text = SPEC },
    }
    for _, file in ipairs(planned) do
      console.check(not files.stat(file.path), file.path .. " exists already; choose another name")
    end
    for _, file in ipairs(planned) do
      local output <close> = Output.open(file.path)
      output:writer()((file.text:gsub("%$NAME", name)))
      output:commit()
    end
    io.write((NEXT_STEPS:gsub("%$STEM", { ["$STEM"] = stem })))
  end,
}

-- Writes logs in pieces of any length while they are followed. Run by `make test-sweeps`; GCM_SEED
-- picks other lengths.
local gcm = require "gcm"
local shell = require "spec.support.shell"

local SEED, PIECES = tonumber(os.getenv("GCM_SEED")) or 1, 50
-- A source gives up what it holds back the second time that it finds nothing new.
local POLLS = 3

local LOGS = {
  "v8/node20-basic.trace.json",
  "v8/node20-basic.log",
  "go/go126-basic.log",
  "jvmlog/jdk17-g1.log",
  "jvmlog/jdk8-parallel.log",
}

local function pauses(engine)
  local values
  assert(engine:finish())
  assert(engine:walk(function(result)
    values = result.results[1].values
  end))
  return { values["pause.count"].value, values["pause.total"].value }
end

describe("a log that falls quiet at any byte", function()
  for _, name in ipairs(LOGS) do
    it("gives the pauses of the whole: " .. name, function()
      math.randomseed(SEED)
      local content, path = shell.read("spec/fixtures/" .. name), shell.file("growing", "")
      local whole <close> = gcm.engine("pause", {})
      local growing <close> = gcm.engine("pause", {})
      local file <close> = assert(io.open(path, "ab"))
      local written = 0
      while written < #content do
        local size = math.random(2 * #content // PIECES)
        assert(file:write(content:sub(written + 1, written + size)):flush())
        written = written + size
        for _ = 1, POLLS do
          assert(growing:follow(path))
        end
      end
      assert(growing:follow(nil))
      assert(whole:read { path })
      assert.same(pauses(whole), pauses(growing))
    end)
  end
end)

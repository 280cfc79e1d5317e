-- Files in the shapes that people have. Each NAME.expected.json says what its file stands for.
local json = require "dkjson"
local shell = require "spec.support.shell"

local listing = shell.run("find spec/fixtures/files -name '*.expected.json' | sort").out

describe("a file as people have it", function()
  for file in listing:gmatch("[^\n]+") do
    local path, expected = file:gsub("%.expected%.json$", ""), json.decode(shell.read(file))
    it(("%s: %s"):format(path:match("files/(.*)"), expected.what), function()
      local plain <close> = io.open(path)
      local ran = shell.gcm("run", "pause", plain and path or path .. ".gz", "--strict", "--format", "json")
      assert.equal(expected.lossy and 3 or 0, ran.status, ran.err)
      local values, gc = json.decode(ran.out).results[1].values, expected.gc
      assert.equal(gc.pause_count, values["pause.count"].value)
      assert.near(gc.pause_total_ms * 1e6, values["pause.total"].value, 10)
      if gc.pause_share then
        assert.near(gc.pause_share, values["pause.share"].value, gc.pause_share / 10)
      end
    end)
  end
end)

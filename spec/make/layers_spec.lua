local shell = require "spec.support.shell"

-- Runs the check on a tree that has the real table of layers and only these files.
local function check(files)
  local root, paths = shell.directory(), {}
  files["docs/internals/architecture.md"] = shell.read("docs/internals/architecture.md")
  for path, text in pairs(files) do
    shell.run("mkdir -p " .. shell.quote(root .. "/" .. path:match("^(.*)/")))
    shell.write(root .. "/" .. path, text)
    if not path:find("%.md$") then
      table.insert(paths, path)
    end
  end
  local line = 'script="$PWD/engine/make/layers.lua"; cd %s && lua5.4 "$script" %s'
  return shell.run(line:format(shell.quote(root), table.concat(paths, " ")))
end

describe("the check of layers", function()
  it("passes files that use only what is above them", function()
    local ran = check {
      ["engine/core/merge.c"] = '#include "base/array.h"\n',
      ["engine/bindings/script/events.c"] = '#include <lua.h>\n#include "core/event.h"\n',
      ["lua/gcm/result/budget.lua"] = 'local units = require "gcm.util.units"\n',
    }
    assert.same({ status = 0, out = "", err = "" }, ran)
  end)

  for title, case in pairs({
    ["an include that points the wrong way"] = {
      { ["engine/core/open.c"] = '#include "sources/jfr/jfr.h"\n' },
      "engine/core/ may not use engine/sources/",
    },
    ["a late require that points the wrong way"] = {
      { ["lua/gcm/util/text.lua"] = 'return function()\n  return require("gcm.cli.console")\nend\n' },
      "lua/gcm/util/ may not use lua/gcm/cli/",
    },
    ["a cycle that a late require hides"] = {
      {
        ["lua/gcm/util/a.lua"] = 'return require "gcm.util.b"\n',
        ["lua/gcm/util/b.lua"] = 'return function()\n  return require "gcm.util.a"\nend\n',
      },
      "a cycle of requires",
    },
    ["lua.h in the core"] = { { ["engine/core/recording.h"] = "#include <lua.h>\n" }, "uses Lua's C API" },
    ["a file outside every layer"] = { { ["engine/misc/tool.c"] = "" }, "is in no layer" },
  }) do
    it("refuses " .. title, function()
      local ran = check(case[1])
      assert.equal(1, ran.status)
      assert.matches(case[2], ran.err, 1, true)
    end)
  end
end)

-- Runs the examples of the README and the docs. In a `console` block each `$ ` line is run, and the
-- lines below it must appear in its output in order; `…` stands for any text. A block that starts
-- with a file's name in a comment is saved under that name first; any `lua` block must compile.
local shell = require "spec.support.shell"

local function words(line)
  return (line:gsub("%s+", " "):gsub("^ ", ""):gsub(" $", ""))
end

local function check_output(command, shown, output)
  local at, flat = 1, words(output)
  for _, line in ipairs(shown) do
    for piece in (line .. "…"):gmatch("(.-)…") do
      local _, last = flat:find(words(piece), at, true)
      assert(last, ("`%s` does not print\n%s\nbut\n%s"):format(command, line, output))
      at = last + 1
    end
  end
end

local function run_session(block, directory)
  for step in (block:gsub("\\\n", " "):gsub("\n%$ ", "\0") .. "\0"):gsub("^%$ ", ""):gmatch("(.-)%z") do
    local command, shown = step:match("^[^\n]*"), {}
    for line in step:sub(#command + 1):gmatch("[^\n]+") do
      table.insert(shown, line)
    end
    local environment = ('PATH=%s:$PATH LUA_PATH="$PWD/lua/?.lua;$PWD/lua/?/init.lua;;"'):format(
      shell.quote(shell.build)
    )
    local ran = shell.run(("cd %s; export %s; (%s\n) 2>&1"):format(directory, environment, command))
    -- An example may fail only if it shows the complaint.
    assert(ran.status == 0 or shown[1], ("`%s` exits with %d:\n%s"):format(command, ran.status, ran.out))
    check_output(command, shown, ran.out)
  end
end

for page in shell.run("find README.md docs -name '*.md' | sort").out:gmatch("[^\n]+") do
  local text = shell.read(page)

  describe(page, function()
    it("has examples that work #unsanitized", function()
      local directory = shell.directory()
      shell.run(
        ('for name in examples metrics spec lua; do ln -s "$PWD/$name" %s; done; ln -s %s %s/build'):format(
          directory,
          shell.quote(shell.build),
          directory
        )
      )
      for language, block in text:gmatch("\n```(%a*)\n(.-)\n```") do
        local name = block:match("^%-%- ([%w_./-]+%.lua)\n") or block:match("^/%* ([%w_]+%.c) %*/\n")
        if language == "lua" then
          assert(load(block, page))
        elseif language == "console" then
          run_session(block, directory)
        end
        if name then
          shell.run(("mkdir -p %s"):format(shell.quote((directory .. "/" .. name):match("^(.*)/"))))
          shell.write(directory .. "/" .. name, block .. "\n")
        end
      end
    end)

    it("links only to files that exist", function()
      for target in text:gsub("```.-```", ""):gmatch("%]%(([^):#]+)[#)]") do
        local file <close> = io.open((page:match("^.*/") or "") .. target)
        assert(file, target .. " does not exist")
      end
    end)
  end)
end

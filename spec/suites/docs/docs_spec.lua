-- Runs the examples of the README and the docs, as someone would who has installed gcm and copied
-- its examples. In a `console` block each `$ ` line is run, and the lines below it must appear in its
-- output in order; `…` stands for any text. A command must succeed, unless `$ echo $?` follows it and
-- shows its status. A block that starts with a file's name in a comment is saved under that name
-- first, and any `lua` block must compile.
local shell = require "spec.support.shell"

local ENVIRONMENT = table
  .concat({
    "TZ=UTC PATH=BUILD:$PATH PKG_CONFIG_PATH=BUILD/lib/pkgconfig LD_LIBRARY_PATH=BUILD/lib",
    'LUA_PATH="$PWD/lua/?.lua;$PWD/lua/?/init.lua;;"',
  }, " ")
  :gsub("BUILD", shell.quote(shell.build))

local function words(line)
  return (line:gsub("%s+", " "):gsub("^ ", ""):gsub(" $", ""))
end

local function check_output(step, output)
  local at, flat = 1, words(output)
  for _, line in ipairs(step.shown) do
    for piece in (line .. "…"):gmatch("(.-)…") do
      local _, last = flat:find(words(piece), at, true)
      assert(last, ("`%s` does not print\n%s\nbut\n%s"):format(step.command, line, output))
      at = last + 1
    end
  end
end

local function steps_of(block)
  local steps = {}
  for line in block:gsub("\\\n", " "):gmatch("[^\n]+") do
    local last = steps[#steps]
    if line == "$ echo $?" then
      last.status = nil
    elseif line:find("^%$ ") then
      table.insert(steps, { command = line:sub(3), shown = {}, status = 0 })
    elseif not last.status then
      last.status = assert(math.tointeger(tonumber(line)), "`echo $?` prints a status")
    else
      table.insert(last.shown, line)
    end
  end
  return steps
end

local function run_session(block, directory)
  for _, step in ipairs(steps_of(block)) do
    local ran = shell.run(("export %s; cd %s; (%s\n) 2>&1"):format(ENVIRONMENT, directory, step.command))
    assert(ran.status == step.status, ("`%s` exits with %d:\n%s"):format(step.command, ran.status, ran.out))
    check_output(step, ran.out)
  end
end

---The README is read in a checkout, where the command is in build/.
local function directory_for(page)
  local directory = shell.directory()
  shell.run(('ln -s "$PWD/examples" %s'):format(directory))
  if page == "README.md" then
    shell.run(("ln -s %s %s/build"):format(shell.quote(shell.build), directory))
  end
  return directory
end

---The anchors that a page's headings make.
local function anchors_in(path)
  local anchors = {}
  for heading in ("\n" .. shell.read(path)):gsub("```.-```", ""):gmatch("\n#+ ([^\n]+)") do
    anchors[heading:lower():gsub("[^%w _-]", ""):gsub(" ", "-")] = true
  end
  return anchors
end

for page in shell.run("find README.md docs -name '*.md' | sort").out:gmatch("[^\n]+") do
  local text = shell.read(page)

  describe(page, function()
    it("has examples that work #unsanitized", function()
      local directory = directory_for(page)
      for language, block in text:gmatch("\n```(%a*)\n(.-)\n```") do
        local name = block:match("^%-%- ([%w_./-]+%.lua)\n") or block:match("^/%* ([%w_]+%.c) %*/\n")
        assert(not block:find("spec/fixtures", 1, true), "spec/fixtures is not installed")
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

    it("links only to files and headings that exist", function()
      for target, anchor in text:gsub("```.-```", ""):gmatch("%]%(([^):#]*)#?([^):]*)%)") do
        local path = target == "" and page or (page:match("^.*/") or "") .. target
        local file <close> = io.open(path)
        assert(file, target .. " does not exist")
        assert(anchor == "" or anchors_in(path)[anchor], ("%s has no heading #%s"):format(path, anchor))
      end
    end)
  end)
end

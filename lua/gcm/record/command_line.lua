-- What can be told of a command before it runs: its words, and those of the scripts that it names.
local files = require "gcm.native.files"
local proc = require "gcm.record.proc"

---@class gcm.CommandLine
---@field words string[] each once, the program first
---@field text string all that was seen
---@field private search_path string
local CommandLine = {}
CommandLine.__index = CommandLine

local MOST_SCRIPTS = 8
-- These run the scripts of the package.json in the current directory.
local PACKAGE_MANAGERS = { npm = true, npx = true, yarn = true, pnpm = true, ["--run"] = true }

---@param name string
---@return string? path of the file that running `name` would execute
function CommandLine:find_program(name)
  local places = name:find("/", 1, true) and "" or self.search_path
  for place in (places .. ":"):gmatch("([^:]*):") do
    local path = place == "" and name or place .. "/" .. name
    if files.stat(path) == "file" then
      return files.resolve(path)
    end
  end
  return nil
end

---@param word string
---@param follows_shell boolean
---@return string? text of the shell script that the word names, without comments
function CommandLine:script_named(word, follows_shell)
  if PACKAGE_MANAGERS[word] then
    return proc.head("package.json"):match('"scripts"%s*:%s*(%b{})')
  end
  local path = self:find_program(word) or self:find_program("./" .. word)
  local head = path and proc.head(path) or ""
  if head:find("^#![^\n]*sh%f[%W]") or follows_shell and not head:find("%z") and head ~= "" then
    return (head:gsub("%f[^\n\0]%s*#[^\n]*", ""))
  end
  return head:match("^#!([^\n]*)")
end

---@param command string[]
---@param search_path? string PATH
---@return gcm.CommandLine
function CommandLine.new(command, search_path)
  local self = setmetatable({ words = {}, search_path = search_path or "/usr/bin:/bin" }, CommandLine)
  local texts, seen = { table.concat(command, " ") }, {}
  local function add(word, before, is_own)
    if not seen[word] then
      seen[word] = true
      table.insert(self.words, word)
      -- Scripts on PATH are tools, whose insides are none of the command's business.
      if #texts <= MOST_SCRIPTS and (is_own or word:find("/", 1, true) or PACKAGE_MANAGERS[word]) then
        texts[#texts + 1] = self:script_named(word, before:find("sh$") ~= nil)
      end
    end
  end
  add(command[1], "", true)
  for index, text in ipairs(texts) do
    local before = ""
    for word in text:gmatch("[^%s%z;&|()<>'\"`]+") do
      add(word, before, index == 1 and before == command[1])
      before = word
    end
  end
  self.text = table.concat(texts, "\n")
  return self
end

return CommandLine

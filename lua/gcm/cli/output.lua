-- Where a command's output goes. A file appears whole or not at all.
local console = require "gcm.cli.console"
local files = require "gcm.native.files"
local system = require "gcm.system"

---@class gcm.Output
---@field name string
---@field file? file*
---@field temporary? string
---@field destination? string
---@field replaced? string the real path of the file that is there now
local Output = {}
Output.__index = Output

local BROKEN_PIPE = 32

---Close it, whatever happens; only `commit` keeps what was written.
---@param path? string nil or "-": standard output
---@param inputs? string[] paths that it must not replace
---@return gcm.Output
function Output.open(path, inputs)
  if not path or path == "-" then
    return setmetatable({ name = "standard output", file = io.stdout }, Output)
  end
  local kind = files.stat(path)
  local real = files.resolve(path)
  local output = setmetatable({ name = path, replaced = kind == "file" and real or nil }, Output)
  output:spare(inputs or {})
  local why
  if kind == "file" or not kind then
    output.destination = real or path
    output.file, why = files.open_beside(output.destination)
    output.temporary = output.file and why
  else
    output.file, why = io.open(path, "wb")
  end
  if not output.file then
    console.stop(
      console.USAGE,
      ("cannot write %s: %s"):format(path, tostring(why):match("[^:]*$"):gsub("^ ", ""))
    )
  end
  return output
end

---Stops the command if the output would replace one of these files.
---@param inputs string[]
function Output:spare(inputs)
  if not self.replaced then
    return
  end
  for _, path in ipairs(inputs) do
    console.check(
      files.resolve(path) ~= self.replaced,
      ("-o would overwrite %s, which is an input"):format(path)
    )
  end
end

---@param done any
---@param why? string
---@param number? integer
function Output:check(done, why, number)
  if not done then
    -- A reader such as `head` has all that it wants.
    local quiet = number == BROKEN_PIPE and self.file == io.stdout
    console.stop(console.BAD_INPUT, not quiet and ("cannot write %s: %s"):format(self.name, why) or nil)
  end
end

---@return fun(text: string)
function Output:writer()
  return function(text)
    console.clear_progress()
    self:check(self.file:write(text))
  end
end

---@return integer? width nil unless it is a terminal
function Output:terminal_width()
  return self.file == io.stdout and system.terminal_width(1) or nil
end

---@return boolean
function Output:has_color()
  return self:terminal_width() ~= nil and (os.getenv("NO_COLOR") or "") == "" and os.getenv("TERM") ~= "dumb"
end

---@return gcm.Page
function Output:page()
  return require("gcm.formats.text.page").new(
    self:writer(),
    { color = self:has_color(), width = self:terminal_width() }
  )
end

function Output:commit()
  local file = self.file --[[@as file*]]
  self:check(file:flush())
  if file ~= io.stdout then
    self.file = nil
    self:check(file:close())
  end
  if self.temporary then
    self:check(os.rename(self.temporary, self.destination))
    self.temporary = nil
  end
end

function Output:__close()
  if self.file and self.file ~= io.stdout then
    self.file:close()
  end
  if self.temporary then
    os.remove(self.temporary)
  end
end

return Output

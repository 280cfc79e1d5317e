-- The traces in a directory: its entries in order, without hidden ones.
local console = require "gcm.cli.console"
local files = require "gcm.native.files"

---@param directory string
---@return string[] paths
return function(directory)
  local listed, why = files.list(directory)
  local names = console.check(listed, ("%s: cannot list it: %s"):format(directory, why), console.BAD_INPUT)
  local paths = {}
  for _, name in ipairs(names) do
    local path = directory:gsub("/+$", "") .. "/" .. name
    if not name:find("^%.") and files.stat(path) ~= "other" then
      table.insert(paths, path)
    end
  end
  console.check(paths[1], directory .. ": the directory is empty", console.BAD_INPUT)
  table.sort(paths)
  return paths
end

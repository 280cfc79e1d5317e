-- The paths in a directory, in order and without hidden ones.
local failure = require "gcm.script.failure"
local files = require "gcm.native.files"

---@param arguments string[]
---@param answer fun(paths: string[])
return function(arguments, answer)
  local directory, paths = arguments[1] or "", {}
  local names, why = files.list(directory)
  for _, name in ipairs(names or failure.input("%s: cannot list it: %s", directory, why)) do
    local path = directory:gsub("/+$", "") .. "/" .. name
    if not name:find("^%.") and files.stat(path) ~= "other" then
      table.insert(paths, path)
    end
  end
  if not paths[1] then
    failure.input("%s: the directory is empty", directory)
  end
  table.sort(paths)
  answer(paths)
end

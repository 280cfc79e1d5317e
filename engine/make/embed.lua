-- Writes a C file that holds the given files as precompiled Lua modules.
-- A file that is not Lua becomes a module that returns its text.

---@type {name: string, code: string}[]
local modules = {}

---@param path string
---@return string
local function read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

---@param name string
---@param path string
local function add(name, path)
  local source = path:match("%.lua$") and read(path) or ("return %q"):format(read(path))
  local label = path:sub(1, 1) == "/" and name or path
  -- The mark tells a shipped metric from a user's file with the same path.
  local mark = label:find("^metrics/") and "=" or "@"
  modules[#modules + 1] = { name = name, code = string.dump(assert(load(source, mark .. label))) }
end

for _, argument in ipairs(arg) do
  local name, path = argument:match("^(.-)=(.*)$")
  if not name then
    path = argument
    name = path:gsub("^lua/", ""):gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")
  end
  add(name, path)
end
add("argparse", assert(package.searchpath("argparse", package.path)))

---@param byte string
---@return string
local function escape(byte)
  return ("\\%03o"):format(byte:byte())
end

io.write('#include "script/embedded.h"\n\nconst EmbeddedModule embedded_modules[] = {\n')
for _, module in ipairs(modules) do
  io.write(('{"%s", "%s", %d},\n'):format(module.name, module.code:gsub("[^%w _.]", escape), #module.code))
end
io.write("{0, 0, 0}};\n")

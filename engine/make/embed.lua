-- Writes a C file that holds the given files as precompiled Lua modules.
-- A file that is not Lua becomes a module that returns its text.
local without_names = dofile(arg[0]:gsub("embed%.lua$", "bytecode.lua"))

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
  local code = string.dump(assert(load(source, mark .. label)))
  modules[#modules + 1] = { name = name, code = mark == "=" and code or without_names(code) }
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
table.sort(modules, function(a, b)
  return a.name < b.name
end)

---@param byte string
---@return string
local function escape(byte)
  return ("\\%03o"):format(byte:byte())
end

io.write('#include "bindings/script/embedded.h"\n\nconst EmbeddedModule embedded_modules[] = {\n')
for _, module in ipairs(modules) do
  io.write(('{"%s", "%s", %d},\n'):format(module.name, module.code:gsub("[^%w _.]", escape), #module.code))
end
io.write(("};\nconst size_t embedded_module_count = %d;\n"):format(#modules))

-- Checks that includes and requires point one way. The table of layers is the one in the
-- architecture page, so the page cannot drift from what is checked.
local PAGE = "docs/internals/architecture.md"

---@class gcm.Layer
---@field paths string[] the folders and files that it consists of
---@field uses table<string, true> the first path of each layer that it may use, and "lua.h"

---@param cell string
---@return string[]
local function names_in(cell)
  local names = {}
  for name in cell:gmatch("`([^`]+)`") do
    table.insert(names, name)
  end
  return names
end

---@param path string
---@return string
local function read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

local faults = {} ---@type string[]

---@param format string
---@param ... any
local function report(format, ...)
  table.insert(faults, format:format(...))
end

---A row names its folders below the root in the table's heading. It may use only rows above it,
---which rules out cycles.
---@return gcm.Layer[]
local function read_layers()
  local layers, known, root = {}, {}, nil
  for line in io.lines(PAGE) do
    local first, last = line:match("^|(.-)|.*|(.-)|$")
    if not first then
      root = nil
    elseif first:find("Layer in") then
      root = names_in(first)[1]
    elseif root and names_in(first)[1] then
      local layer = { paths = {}, uses = {} }
      for _, name in ipairs(names_in(last)) do
        if name == "lua.h" then
          layer.uses[name] = true
        elseif known[root .. name] then
          layer.uses[root .. name] = true
        else
          report("%s: `%s` is not a layer above %s", PAGE, name, first)
        end
      end
      for _, name in ipairs(names_in(first)) do
        table.insert(layer.paths, root .. name)
      end
      known[layer.paths[1]] = true
      table.insert(layers, layer)
    end
  end
  return layers
end

local layers = read_layers()

---@param path string
---@return gcm.Layer?
local function layer_of(path)
  for _, layer in ipairs(layers) do
    for _, own in ipairs(layer.paths) do
      if path:sub(1, #own) == own then
        return layer
      end
    end
  end
  return nil
end

---@param module string may end in a dot, where the rest of the name is computed
---@return gcm.Layer? layer nil for a C module, and for `gcm`, which differs between hosts and scripts
local function layer_of_module(module)
  local stem = "lua/" .. module:gsub("%.", "/")
  return layer_of(stem .. ".lua") or layer_of(stem .. "/")
end

---The files and modules that each Lua module requires, at load time or later.
local required = {} ---@type table<string, string[]>

---@param path string
---@param layer gcm.Layer
---@param used gcm.Layer?
---@param name string
local function check_use(path, layer, used, name)
  if used and used ~= layer and not layer.uses[used.paths[1]] then
    report("%s: uses %s, but %s may not use %s", path, name, layer.paths[1], used.paths[1])
  end
end

---@param path string
---@param layer gcm.Layer
local function check_c(path, layer)
  local source = read(path)
  for header in source:gmatch('#include "([^"]+)"') do
    check_use(path, layer, layer_of("engine/" .. header), header)
  end
  local has_lua = source:find("#include <lua") or source:find("#include <lauxlib") or source:find("lua_State")
  if has_lua and not layer.uses["lua.h"] then
    report("%s: uses Lua's C API, which %s may not", path, layer.paths[1])
  end
end

---@param path string
---@param layer gcm.Layer
local function check_lua(path, layer)
  local module = path:gsub("^lua/", ""):gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")
  required[module] = {}
  for name in read(path):gsub("%-%-[^\n]*", ""):gmatch("require%s*%(?%s*[\"'](gcm%.[%w_.-]+)") do
    check_use(path, layer, layer_of_module(name), name)
    table.insert(required[module], name)
  end
end

local finished = {} ---@type table<string, boolean> false while a module's requires are being followed

---@param module string
---@param chain string
local function check_cycles(module, chain)
  if finished[module] == false then
    report("a cycle of requires: %s", chain)
  elseif finished[module] == nil and required[module] then
    finished[module] = false
    for _, name in ipairs(required[module]) do
      check_cycles(name, chain .. " > " .. name)
    end
    finished[module] = true
  end
end

for _, path in ipairs(arg) do
  local layer = layer_of(path)
  if not layer then
    report("%s: is in no layer of %s", path, PAGE)
  elseif path:find("%.lua$") then
    check_lua(path, layer)
  else
    check_c(path, layer)
  end
end
for module in pairs(required) do
  check_cycles(module, module)
end
for _, fault in ipairs(faults) do
  io.stderr:write(fault, "\n")
end
os.exit(#faults == 0)

-- Stacks as a tree of bounded size: a list, depth first, of {depth, name, value}.

---@alias gcm.FlameNode {value: number, children?: table<any, gcm.FlameNode>}

local MOST_DEPTH = 256

---@param rows gcm.StackRow[]
---@return gcm.FlameNode root
---@return number[] values of all nodes, ascending
local function grow(rows)
  local root = { value = 0 }
  local nodes, values = { root }, {}
  for _, row in ipairs(rows) do
    local node, value = root, math.max(row.value or 0, 0)
    root.value = root.value + value
    for depth = 1, math.min(#(row.frames or {}), MOST_DEPTH) do
      local frame = tostring(row.frames[depth])
      node.children = node.children or {}
      if not node.children[frame] then
        node.children[frame] = { value = 0 }
        nodes[#nodes + 1] = node.children[frame]
      end
      node = node.children[frame]
      node.value = node.value + value
    end
  end
  for i, node in ipairs(nodes) do
    values[i] = node.value
  end
  table.sort(values)
  return root, values
end

---@param rows gcm.StackRow[]
---@param limit integer the narrowest frames beyond so many are left out
---@param safe fun(name: string): string
---@return {frames: any[][], leftOut: integer}
return function(rows, limit, safe)
  local root, values = grow(rows)
  local least, list = values[#values - limit] or 0, {}
  local function visit(node, name, depth)
    list[#list + 1] = { depth, safe(name), node.value }
    local children, order = node.children or {}, {}
    for child_name, child in pairs(children) do
      if child.value > least then
        table.insert(order, child_name)
      end
    end
    table.sort(order, function(a, b)
      return children[a].value > children[b].value or children[a].value == children[b].value and a < b
    end)
    for _, child_name in ipairs(order) do
      visit(children[child_name], child_name, depth + 1)
    end
  end
  visit(root, "all", 0)
  return { frames = list, leftOut = #values - #list }
end

-- The result of one scope, from what its instruments hold.
local Renderer = require "gcm.result.renderer"

---@param totals gcm.Totals
---@param declarations gcm.Declaration[]
---@param name gcm.ScopeName
---@param notes? string[]
---@return gcm.ScopeResult
return function(totals, declarations, name, notes)
  local renderer = Renderer.new(declarations, {}, true)
  local numbers, outline = renderer:figures(totals)
  outline.scope, outline.notes = name, notes
  return renderer:expand(numbers, outline)
end

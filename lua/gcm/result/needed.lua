-- Which rows the output needs. A result that is only going to be shown, as the setting `brief` says,
-- keeps the first rows of each table and counts the others, so its size does not follow the trace's.
local needed = {}

---@class gcm.NeededRows
---@field rows? integer how many of the first; nil for all
---@field in_scopes boolean whether those of scopes other than the total are needed too

---No format for people shows more rows than this unless it is asked to.
local SHOWN_ROWS = 40

---A budget that fails in a scope quotes rows of that scope.
---@param evaluation gcm.Evaluation
---@return boolean
function needed.in_scopes(evaluation)
  local settings = evaluation.settings
  return not settings.brief or settings.budgets[1] ~= nil
end

---@param declaration gcm.Declaration
---@param evaluation gcm.Evaluation
---@return gcm.NeededRows
function needed.of(declaration, evaluation)
  local settings = evaluation.settings
  if not settings.brief or evaluation.input.follow then
    return { in_scopes = true }
  end
  local in_scopes = needed.in_scopes(evaluation)
  if declaration.merge or declaration.tree or declaration.thinned or declaration.findings then
    return { in_scopes = in_scopes }
  end
  local shown = settings.charts and require("gcm.result.thinning").ROWS or SHOWN_ROWS
  return { rows = math.max(shown, settings.rows or 0), in_scopes = in_scopes }
end

return needed

-- Asks an engine a question.
-- Like an engine's methods, it returns nil, the message and the status if it fails.

local queries = {}

---@param engine gcm.Engine
---@param question string
---@param arguments string[]
---@return any the last answer
---@return string? why not
---@return integer? status
function queries.ask(engine, question, arguments)
  local last
  local done, why, status = engine:query(question, arguments, function(answer)
    last = answer
  end)
  return done and last, why, status
end

return queries

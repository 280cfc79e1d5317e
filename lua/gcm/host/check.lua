---Like `assert`, but raises the message as it is, with no position.
---@param outcome any
---@param message? string
---@return any outcome
return function(outcome, message)
  return outcome or error(message, 0)
end

---Raises the message of a call into the engine that failed, as it is.
---@param done? true
---@param message? string
return function(done, message)
  if not done then
    error(message, 0)
  end
end

-- What the instruments hold, for `gcm merge`.
local json = require "gcm.json"
local state_file = require "gcm.result.state_file"

---@type gcm.Writer
return function(_, write, options)
  write(json.encode(state_file.pack(options.state), { format = -2, version = -1 }) .. "\n")
end

-- What the instruments hold, for `gcm merge`.
local json = require "gcm.json"
local stored = require "gcm.result.stored"

---@type gcm.Writer
return function(_, write, options)
  write(json.encode(stored.pack(options.state), { format = -2, version = -1 }) .. "\n")
end

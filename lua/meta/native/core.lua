---@meta gcm.core
-- engine/hosts/lua/core.c. Each method returns true; or nil, the message and the gcm_status.

---@alias gcm.Growth "waiting"|"growing"|"ended"

---@class gcm.EngineOptions
---@field progress? fun(done: integer, total: integer): boolean? true stops the reading
---@field print? fun(text: string)
---@field memory_limit? integer
---@field time_limit? number
---@field exit_when_stuck? boolean ends the process if the time limit cannot end a script
---@field unrestricted? boolean

---@class gcm.Engine
---@field configure fun(self, name: string, value?: string): true?, string, integer
---@field load fun(self, metric: string, text?: string): true?, string, integer
---@field read fun(self, joined: string[]): true?, string, integer
---@field read_each fun(self, traces: string[]): true?, string, integer
---@field follow fun(self, trace: string?): gcm.Growth?, string, integer
---@field merge fun(self, name: string, state: string): true?, string, integer
---@field push fun(self, type: string, fields: table): true?, string, integer
---@field measure fun(self, subject: function, iterations: integer, ops: integer, calls?: integer): true?, string, integer
---@field begin fun(self): true?, string, integer
---@field stop fun(self, ops: integer): true?, string, integer
---@field count fun(self, command: string[], ops: integer): true?, string, integer
---@field finish fun(self): true?, string, integer
---@field status fun(self): true?, string, integer
---@field check fun(self, budget: string): true?, string, integer
---@field walk fun(self, take: fun(result: gcm.Result)): true?, string, integer
---@field write fun(self, format: string, write: fun(text: string)): true?, string, integer
---@field query fun(self, question: string, arguments: string[], take: fun(answer: any)): true?, string, integer

---@class gcm.Core
---@field new fun(options: gcm.EngineOptions): gcm.Engine
---@field version string
local core = {}
return core

---@meta gcm.native.row_log
-- engine/bindings/script/row_log.c

---@alias gcm.ThinningAxes {time?: string, rank?: string, smallest?: boolean}

---@class gcm.RowLogOptions
---@field in_total? integer the most rows that the total keeps
---@field in_scope? integer the most that any other scope keeps
---@field thinned? integer about so many rows stand for all, by the next three fields
---@field time? string
---@field rank? string
---@field smallest? boolean

---@class gcm.NativeRowLog
---@field new fun(options: gcm.RowLogOptions): userdata
---@field adder fun(held: userdata, copy_row: function, owner: table): function the method `add`
---@field observe fun(held: userdata, pattern: string, columns: string[], where: table?)
---@field take fun(held: userdata, scope: integer, amend: function): table[], integer and how many more there were
---@field has_data fun(held: userdata): boolean
---@field release fun(held: userdata)
---@field thin fun(rows: table[], limit: integer, axes: gcm.ThinningAxes): table[]
local row_log = {}
return row_log

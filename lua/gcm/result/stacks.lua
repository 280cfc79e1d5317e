-- The stacks of a result, for the writers of profiles.

---@class gcm.StackRow
---@field frames string[] its tags, then its frames from the root to the leaf
---@field tags integer
---@field value number
---@field count integer

---@alias gcm.StackTable {declaration: gcm.Declaration, rows: gcm.StackRow[]}

---The total's stack instruments, or the one that --table names.
---@param result gcm.Result
---@param options gcm.WriterOptions
---@return gcm.StackTable[]?
---@return string? why there are none
return function(result, options)
  local total, found, missing = result.results[1], {}, nil
  for _, declaration in ipairs(result.instruments) do
    local name = declaration.name
    if declaration.kind == "stacks" and (options.table or name) == name then
      missing = missing or total.missing[name] and ("`%s` is missing: %s"):format(name, total.missing[name])
      if not total.missing[name] then
        table.insert(found, { declaration = declaration, rows = total.tables[name] or {} })
      end
    end
  end
  if found[1] then
    return found
  elseif options.table and not missing then
    return nil, ("there are no stacks named `%s`"):format(options.table)
  end
  return nil,
    missing or "this format holds stacks, and these metrics have none; run `blocked`, or use m:stacks"
end

---@meta
-- Runtimes, for editors and the type checker. docs/reference/text-sources.md explains them.

---@class gcm
local gcm = {}

---In `files` and `environment`, {hooks} is the folder of the files, and {traces} where traces go.
---@class gcm.RuntimeDescription
---@field title? string what messages call it
---@field reported_as? string its events' `runtime`, if that is not its name
---@field program? string a pattern for the name of its executable
---@field library? string how the name of a library that it loads begins
---@field files? table<string, string> texts for it to load, by file name
---@field environment? table<string, string|{add: string, separator?: string}> the variables that turn its trace on
---@field threads? table<string, "pause"|"concurrent"|"both"> when its collector's threads work, by a pattern for their names
---@field advice? table<string, string> a sentence for each cause of `why`, and the setting for `fewer_threads`

---Describes a runtime to `gcm record --runtime NAME` and to `why`.
---@param name string
---@param description gcm.RuntimeDescription
---@return gcm.Definition
function gcm.runtime(name, description) end

---The shipped runtimes and those of scripts, by the name that their events have in `runtime`.
---@return table<string, gcm.RuntimeDescription>
function gcm.runtimes() end

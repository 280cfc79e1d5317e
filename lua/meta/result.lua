---@meta
-- The result that writers and hosts see; docs/reference/results.md explains it.

---@class gcm.Input
---@field path string
---@field kind? string
---@field events? integer
---@field lost? integer
---@field truncated? boolean
---@field error? string why it could not be read
---@field clock_error? integer how far off it can be against the other files of its recording
---@field rank? integer

---@class gcm.Value
---@field value? number nil: the trace could tell, but nothing came
---@field unit string
---@field better "lower"|"higher"

---@alias gcm.Column {name: string, unit?: string}

---@class gcm.Declaration
---@field name string
---@field metric string
---@field kind "sum"|"min"|"max"|"histogram"|"table"|"stacks"|"ratio"
---@field unit? string
---@field better? "lower"|"higher"
---@field help? string
---@field hidden? boolean
---@field rows_only? boolean
---@field top? integer
---@field thinned? integer the most rows that it keeps for charts
---@field sort? string
---@field merge? table<string, "sum"|"min"|"max">
---@field tree? boolean
---@field timeline? string
---@field findings? boolean
---@field by? gcm.Column[]
---@field columns? gcm.Column[] of the table that it yields
---@field numerator? string
---@field denominator? string

---@class gcm.ScopeName
---@field input? string
---@field pid? integer
---@field comm? string
---@field start? integer from the recording's start
---@field duration? integer
---@field iteration? string
---@field index? integer
---@field ops? integer
---@field warmup? boolean

---@class gcm.ScopeResult
---@field scope gcm.ScopeName
---@field wall? integer
---@field values table<string, gcm.Value>
---@field tables table<string, table[]>
---@field omitted? table<string, integer> with the setting `brief`, how many rows `tables` leaves out
---@field histograms table<string, {from: number, to: number, count: integer}[]>
---@field missing table<string, string>
---@field notes string[]

---@alias gcm.Spread {median: number, low: number, high: number, n: integer}
---@alias gcm.MetricInfo {name: string, description: string}

---@class gcm.Result
---@field format integer
---@field inputs gcm.Input[]
---@field metrics gcm.MetricInfo[]
---@field instruments gcm.Declaration[] in the order of their declaration
---@field results gcm.ScopeResult[]
---@field summary table<string, gcm.Spread>
---@field summaries? table<string, table<string, gcm.Spread>> by name, if iterations have several
---@field warnings string[]
---@field budgets? gcm.Verdict[]
---@field started? integer Unix time in ns, of a single recording that knows it
---@field partial? boolean

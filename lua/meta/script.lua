---@meta
-- The script API, for editors and the type checker. docs/reference/script-api.md explains it.

---@alias gcm.Unit "ns"|"time"|"bytes"|"count"|"ratio"|"number"
---@alias gcm.FieldUnit gcm.Unit|"text"|"id"|"address"|"boolean"|"table"|"stack"
---@alias gcm.Scalar string|number|boolean
---For each field: a value, a list of values, or comparisons such as `{ ">", "10ms" }`.
---@alias gcm.Where table<string, gcm.Scalar|(gcm.Scalar|gcm.Scalar[])[]>
---What a value depends on: a type, `{ [type] = field }`, a test that also says why not, or a list of these.
---@alias gcm.From string|table|fun(m: gcm.Metric): any, string?
---@alias gcm.Key gcm.Scalar|gcm.Stack|nil

---@class gcm
local gcm = {}

---Defines a metric. `build` is called once per recording.
---@param name string
---@param description string
---@param build fun(m: gcm.Metric)
---@return gcm.Definition
function gcm.metric(name, description, build) end

---Defines an adapter, which runs only when something that it emits is wanted.
---@param name string
---@param options {emits: string[], kinds?: string[], stage?: string} `kinds`: run only on inputs of these
---kinds; `stage`: the name of a stage in C that does a part of its work
---@param build fun(a: gcm.Adapter)
---@return gcm.Definition
function gcm.adapter(name, options, build) end

---Declares an event type. With `start` and `duration` among its fields it is a span.
---@param type string
---@param fields table<string, gcm.FieldUnit>
function gcm.event(type, fields) end

---A copy of an event that outlives its handler.
---@generic E
---@param e E
---@return E
function gcm.copy(e) end

---A field that the event may lack: nil instead of an error.
---@param e gcm.Header
---@param name string
---@return any
function gcm.field(e, name) end

---The name that the trace gives to a field's value, such as "R+" for `prev_state`.
---@param e gcm.Header
---@param name string
---@return string?
function gcm.symbol(e, name) end

---A value as people read it: `gcm.format(1500000, "ns")` is "1.50 ms".
---@param value any
---@param unit string
---@return string
function gcm.format(value, unit) end

---The name of a system call, for the architecture that the trace names, else for this machine's.
---@param number integer?
---@return string?
function gcm.syscall(number) end

---The name of an error, such as "ENOENT" for 2 or -2.
---@param number integer?
---@return string?
function gcm.errno(number) end

---@class gcm.CounterDescription
---@field name string without PMU, terms and precision: "cycles:u" for "cpu_core/cycles/upp"
---@field generic? string perf's name for it, if every machine knows it: "cache-misses" for "miss"
---@field pmu? string the one that its name begins with
---@field modes string "" if it counts everywhere, else such as ":u"
---@field unit "count"|"ns"
---@field better "lower"|"higher"
---@field period integer the default sampling interval
---@field minimum_period integer

---What the catalogue knows about a counter, by any spelling.
---@param name string
---@return gcm.CounterDescription
function gcm.counter(name) end

---@class gcm.Definition
---@field name string

---@class gcm.Stack
local Stack = {}

---Function names, leaf first. An unresolved frame is "module+0xoffset".
---@return string[]
function Stack:frames() end

---@class gcm.InstrumentOptions
---@field by? string|string[] names of the keys that `add` takes, or the fields that `observe` reads
---@field better? "lower"|"higher"
---@field help? string
---@field top? integer keep only the largest rows of the keyed table
---@field from? gcm.From without which it is missing, not zero
---@field window? integer of a maximum: the most time that spans cover in any window of this length
---@field union? boolean of a sum: time that spans of one key share counts once
---@field hidden? boolean for use in `finish` and ratios only; not shown
---@field rows_only? boolean show the keyed table but no value, as when another instrument has the same total

---@class gcm.Instrument
local Instrument = {}

---A nil value is skipped; if all are nil, the instrument is missing.
---@param value number?
---@param ... gcm.Key
function Instrument:add(value, ...) end

---Adds an amount of time, cut at the edges of scopes and filters.
---@param start integer?
---@param duration integer?
---@param ... gcm.Key
function Instrument:add_span(start, duration, ...) end

---Adds a field (or 1) of every matching event, with no Lua call.
---@param type string
---@param field string|1
---@param where? gcm.Where
---@return self
function Instrument:observe(type, field, where) end

---In `finish`: the scope's sum, minimum or maximum (a histogram's total); nil if nothing was added.
---@return number?
---@return string? why a `window` has none
function Instrument:value() end

---In `finish`: a histogram's percentile by nearest rank; nil if nothing was added.
---@param percent number from 0 to 100
---@return number?
function Instrument:percentile(percent) end

---In `finish`: the scope's rows. Each has its keys by name, and value, count, total, min and max.
---@return table[]
function Instrument:rows() end

---@class gcm.Table
local Table = {}

---@param row table
function Table:add(row) end

---Whether a row with this value in the first `sort` column could still reach the `top`.
---@param value number
---@return boolean
---@return number? least below which no row will be admitted until the next m:finish, if that is known
function Table:admits(value) end

---Adds a row for every matching event, from the fields that the columns name.
---@param type string
---@param where? gcm.Where
---@return self
function Table:observe(type, where) end

---@class gcm.ColumnOptions: gcm.InstrumentOptions
---@field count? string the name of a further column, for how many numbers were added
---@field min? string the same for the smallest of them
---@field max? string and for the largest

---Adds a column to a table that has `by`. The instrument takes the table's keys.
---@param name string
---@param unit gcm.Unit
---@param options? gcm.ColumnOptions
---@return gcm.Instrument
function Table:sum(name, unit, options) end

---@param name string
---@param unit gcm.Unit
---@param options? gcm.ColumnOptions
---@return gcm.Instrument
function Table:min(name, unit, options) end

---@param name string
---@param unit gcm.Unit
---@param options? gcm.ColumnOptions
---@return gcm.Instrument
function Table:max(name, unit, options) end

---In `finish`: the scope's rows of a table that has `by`, in no order.
---@return table[]
function Table:rows() end

---@class gcm.Stacks
local Stacks = {}

---Tags come before the stack's root, in the order given.
---@param value number?
---@param stack gcm.Stack?
---@param ... gcm.Scalar
function Stacks:add(value, stack, ...) end

---@class gcm.TableOptions
---@field by? string|string[] keys, with a row for each combination; `t:sum` and its like add columns
---@field row? fun(row: table): table|false|nil with `by`: adds labels to a row, or drops it
---@field totals? boolean with `by`: each sum is also the value TABLE.COLUMN
---@field from? gcm.From
---@field columns? string[] each "name" or "name:unit", such as "duration:ns"
---@field top? integer keep only the first rows
---@field sort? string columns, as in "total,+name": largest first, or smallest first after +
---@field merge? table<string, "sum"|"min"|"max"> rows of several runs that agree in the rest become one
---@field tree? boolean each row has a `path`, a list of names, and follows its parent
---@field findings? boolean its rows lead the report; see `gcm.Finding` for their columns
---@field timeline? string its rows are spans of this kind, such as "pause", which the HTML report draws
---@field help? string

---@class gcm.Scope
---@field id integer as `m:scopes` gives it
---@field total boolean whether this is the whole recording
---@field wall? integer its length
---@field start? integer where it begins, on the clock of `e.time`
---@field pid? integer
---@field comm? string
---@field iteration? string
---@field index? integer
---@field ops? integer

---What metrics and adapters share.
---@class gcm.Evaluator
local Evaluator = {}

---Subscribes to a type or a glob. `where` is tested in C.
---@param type string
---@param where gcm.Where
---@param handler fun(e: gcm.Event)
---@overload fun(self, type: string, handler: fun(e: gcm.Event))
---@overload fun(self, type: "gc.pause", handler: fun(e: gcm.Pause))
---@overload fun(self, type: "gc.collection", handler: fun(e: gcm.Collection))
---@overload fun(self, type: "gc.phase", handler: fun(e: gcm.Phase))
---@overload fun(self, type: "gc.stall", handler: fun(e: gcm.Stall))
---@overload fun(self, type: "gc.alloc", handler: fun(e: gcm.Alloc))
---@overload fun(self, type: "gc.thread", handler: fun(e: gcm.CollectorThread))
---@overload fun(self, type: "memory.usage", handler: fun(e: gcm.MemoryUsage))
---@overload fun(self, type: "thread.interval", handler: fun(e: gcm.Interval))
---@overload fun(self, type: "thread.name", handler: fun(e: gcm.ThreadName))
---@overload fun(self, type: "counter.sample", handler: fun(e: gcm.CounterSample))
---@overload fun(self, type: "counter.caveat", handler: fun(e: gcm.CounterCaveat))
---@overload fun(self, type: "iteration", handler: fun(e: gcm.Iteration))
function Evaluator:on(type, where, handler) end

---Pairs events by `key` (a field, several, or a function; "tid" by default). `b` is a copy.
---@param begin_type string
---@param end_type string
---@param options {key?: string|string[]|(fun(e: gcm.Event): any), where?: gcm.Where}
---@param handler fun(b: gcm.Event, e: gcm.Event)
---@overload fun(self, begin_type: string, end_type: string, handler: fun(b: gcm.Event, e: gcm.Event))
function Evaluator:span(begin_type, end_type, options, handler) end

---Whether the recording can supply a type, or a field of it. Formats that describe their events
---along the way, and adapters, may make it true later: it is final in `flush` and `finish`.
---@param type string
---@param field? string
---@return boolean
function Evaluator:has(type, field) end

---Publishes an event, delivered after the current one. It inherits time, pid, tid, cpu, comm and
---stack; all but the time may be given among the fields.
---@param type string
---@param fields table
function Evaluator:emit(type, fields) end

---A faster `emit` for one type: the function that it returns takes the values of these fields.
---@param type string
---@param names string[]
---@return fun(...)
function Evaluator:emitter(type, names) end

---A faster `on`: the handler gets the values of these fields in place of an event.
---@param type string
---@param names string[]
---@param where gcm.Where
---@param handler fun(...)
---@overload fun(self, type: string, names: string[], handler: fun(...))
function Evaluator:on_fields(type, names, where, handler) end

---Like `on`, for a handler that learns which events are too short to matter. Give the function that it
---returns a duration, and shorter events no longer enter Lua.
---@param type string
---@param where gcm.Where?
---@param handler fun(e: gcm.Event)
---@return fun(least: integer)
function Evaluator:on_longer(type, where, handler) end

---A setting, changed by `--set name=value`. The value takes the type of the default; a number may
---carry a unit, as in 10ms or 4MiB.
---@generic T
---@param name string
---@param default T
---@param help string
---@return T
function Evaluator:param(name, default, help) end

---Whether the result is going to be drawn, so that tables which only charts need are worth keeping.
---@return boolean
function Evaluator:charted() end

---A time as people read it: the time of day if the trace knows it, else the seconds from its start.
---@param time integer
---@return string
function Evaluator:when(time) end

---Runs once after the last event, when emits and adds still work as in a handler.
---@param callback fun()
function Evaluator:flush(callback) end

---In a handler: how far the event's times can be off against the recording's other files, in ns.
---@return integer
function Evaluator:clock_error() end

---Adds a warning about the input to the result.
---@param text string
function Evaluator:warn(text) end

---@class gcm.Metric: gcm.Evaluator
local Metric = {}

---Books this handler's further adds to another thread or time.
---@param place {pid?: integer, tid?: integer, time?: integer}
---@return boolean places_matter false if the run has no scopes or filters
function Metric:at(place) end

---The `from` of the whole metric, whose other subscriptions only assist: an instrument that got nothing
---is missing if this is not met, and zero if it is.
---@param from gcm.From
function Metric:needs(from) end

---What is known of a thread so far. A script may add fields of its own.
---@class gcm.Thread
---@field thread? integer the number that `thread.interval` gives it
---@field tid integer
---@field pid? integer
---@field local_tid integer in a pid namespace: the id that event headers and runtimes use; else `tid`
---@field local_pid? integer
---@field comm? string
---@field role? "pause"|"concurrent"|"both" if it works for the collector
---@field [string] any

---Without arguments it only asks for the history, where the metric is built.
---@param id? integer
---@param field? "tid"|"local_tid"|"thread" which id it is; by default the local one, else `tid`
---@return gcm.Thread thread nil if it is unknown
function Metric:thread(id, field) end

---@class gcm.Sample
---@field time integer
---@field counter string
---@field period integer
---@field pid? integer
---@field tid? integer

---The counter samples from one time until another, oldest first.
---@param from integer
---@param to integer
---@param tids? integer[]
---@return gcm.Sample[]
---@return boolean complete false if some of them are no longer kept
---@overload fun(self) only asks for the history, where the metric is built
function Metric:samples(from, to, tids) end

---For a value that looks back in time: where the total starts, and the scope that an add would go to
---now, if there is one. Each is math.mininteger where no edge bounds it.
---@return integer total
---@return integer? scope
function Metric:starts() end

---For state that instruments cannot hold: the ids of the scopes that an add would go to now. There are
---none if a filter leaves the event out, and the second is that of a scope of `--by`.
---@return integer? total
---@return integer? scope
function Metric:scopes() end

---What threads or a CPU did between two times, up to the present. Each thread's rows cover the range
---in order; what the trace or the bounded history cannot tell is `unknown`.
---@param which integer[]|{pid: integer}|{cpu: integer, top?: integer} `top` sums a CPU's time by thread
---@param from integer
---@param to integer
---@return gcm.ThreadState[]
---@overload fun(self) only asks for the history, where the metric is built
function Metric:states(which, from, to) end

---The stretch that a time such as "14:05:00", "2026-01-31T14:05:00.250Z" or "12.5s" names, on the
---recording's clock. Call it once events have come. Any other text ends the command with a usage error.
---@param text string
---@param must_be_inside? boolean so does a time outside the recording, which is known only in `finish`
---@return integer from
---@return integer to
function Metric:instant(text, must_be_inside) end

---Why a thread took from one time to another: follows its sleeps to the threads that ended them.
---@param tid integer
---@param from integer
---@param to integer
---@param stops? {start: integer, duration: integer, cause: string, pid?: integer, tid?: integer}[]
---@return gcm.Part[] parts the longest first; they add up to the span
---@overload fun(self) keeps the history; call it where the metric is built
function Metric:explain(tid, from, to, stops) end

---Asks for a counter when gcm records or counts. It arrives as `counter.sample` under this name.
---@param name string
---@param options? {period?: integer}
---@return gcm.CounterDescription
function Metric:counter(name, options) end

---Runs once for the total and once per scope. Adds and notes go to that scope alone.
---@param callback fun(scope: gcm.Scope)
function Metric:finish(callback) end

---Runs after `finish`, and once more for the total of several runs. No trace is open then, so it may
---only read the metric's instruments and take notes.
---@param callback fun()
function Metric:conclude(callback) end

---Marks an instrument or one of its values as absent.
---@param name string
---@param why string
function Metric:missing(name, why) end

---A finding in words.
---@param text string
function Metric:note(text) end

---@param name string
---@param unit gcm.Unit
---@param options? gcm.InstrumentOptions
---@return gcm.Instrument
function Metric:sum(name, unit, options) end

---@param name string
---@param unit gcm.Unit
---@param options? gcm.InstrumentOptions
---@return gcm.Instrument
function Metric:min(name, unit, options) end

---@param name string
---@param unit gcm.Unit
---@param options? gcm.InstrumentOptions
---@return gcm.Instrument
function Metric:max(name, unit, options) end

---@param name string
---@param unit gcm.Unit
---@param options? gcm.InstrumentOptions
---@return gcm.Instrument
function Metric:histogram(name, unit, options) end

---@param name string
---@param options gcm.TableOptions
---@return gcm.Table
function Metric:table(name, options) end

---@param name string
---@param unit gcm.Unit
---@param options? {help?: string}
---@return gcm.Stacks
function Metric:stacks(name, unit, options) end

---A quotient of two value names, "wall" or "ops". A unit such as "bytes/s" or "bytes/h" scales a
---denominator that is in ns.
---@param name string
---@param unit gcm.Unit|string
---@param numerator string
---@param denominator string
---@param options? {better?: "lower"|"higher", help?: string}
function Metric:ratio(name, unit, numerator, denominator, options) end

---A value that is computed from instruments, for each scope and for each total of several runs.
---@param name string
---@param unit gcm.Unit|string
---@param compute fun(): number?, string? nil is null; nil and a reason is missing
---@param options? {better?: "lower"|"higher", help?: string, hidden?: boolean}
---@return {value: fun(self): number?} derived which a later one can read
function Metric:derived(name, unit, compute, options) end

---@class gcm.Adapter: gcm.Evaluator
local Adapter = {}

---Whether anything subscribes to a type, so that work for the others can be left out.
---@param type string
---@return boolean
function Adapter:wants(type) end

---Says that the recording can tell about a type, so that none of them means zero, not missing.
---Emitting one says so too.
---@param type string
function Adapter:supplies(type) end

---Says why the recording lacks a type (or a field of it), and what to record instead.
---@param type string
---@param why string
---@param field? string
function Adapter:lacks(type, why, field) end

---The same as `flush`: an adapter has no scopes.
---@param callback fun()
function Adapter:finish(callback) end

---@meta
-- Text sources, for editors and the type checker. docs/reference/text-sources.md explains them.

---@class gcm
local gcm = {}

---@class gcm.SourceOptions
---@field parser? boolean for shipped formats: the engine has a parser of this name in C, which replaces the other options and `build`
---@field detect? fun(line: string): any says whether a line is of this format; the first format to say so reads the file
---@field lines? string[] plain texts, one of which each of the format's lines holds; no other line enters Lua. Without it all do, and `detect` sees only the file's first 64 KiB
---@field order? fun(line: string): number? how far into the log a line is. With it, rotated files (NAME.0, NAME.1 ...) are read as one, in their true order
---@field stamps? string[][] templates that find a record's stamp, each followed by the roles of its values: "start", "time", "number", "duration" or "stream". With them, repeated and swapped lines are put right
---@field single_lines? boolean promises not to call `s:more`, so that a second thread can pick out the lines
---@field rank? "trace"|"log"|"probes"|"none" which file wins when several report the same pauses; "log" by default, "none" without events of a language runtime

---Defines a text format. `build` is called once per file, with what `detect` returned. Lines come
---as UTF-8 without their ending, colour codes or the prefix of a log collector.
---@param name string the input's `kind`
---@param options gcm.SourceOptions
---@param build? fun(s: gcm.Source, detected: any)
---@return gcm.Definition
function gcm.source(name, options, build) end

---@class gcm.SourceHeader
---@field time? integer in ns, on the file's own clock
---@field pid? integer
---@field tid? integer
---@field cpu? integer
---@field comm? string
---@field stack? string[] function names, leaf first

---Emits one event. The header's keys may be among `fields`, unless `header` is given. Both tables
---are copied, so they can be used again.
---@alias gcm.Emit fun(fields: table, header?: gcm.SourceHeader)

---@class gcm.RawEventOptions
---@field auxiliary? boolean bookkeeping, left out of the input's event count
---@field counter? boolean samples of a counter, with the fields `period` and `ip`
---@field symbols? table<string, table<integer, string>> what `gcm.symbol` gives, by field and value

---@class gcm.SourceClock
---@field to_monotonic? integer what to add to the file's times to reach CLOCK_MONOTONIC
---@field to_unix? integer the same for Unix time
---@field unix_error? integer how far off `to_unix` can be
---@field advice? string how to record so that the file can be joined with others

---@alias gcm.LineHandler fun(line: string, at: integer)

---@class gcm.Source
local Source = {}

---Declares a raw event type, in `build` or later. A declared type that never occurs counts as zero,
---an undeclared one as missing.
---@param type string
---@param fields table<string, gcm.FieldUnit>
---@param options? gcm.RawEventOptions
---@return gcm.Emit
function Source:event(type, fields, options) end

---A faster emit for a type that `s:event` has declared: it takes the values of these fields, which
---may be the header's.
---@param type string
---@param names string[]
---@return fun(...)
function Source:emitter(type, names) end

---In `build`: asks for the lines that hold a plain text, or without one for the format's `lines`.
---A line goes to the first handler that asked for it; `at` is where the text begins.
---@param text string
---@param handler gcm.LineHandler
---@param only_for? string an event type: the lines are skipped unless something subscribes to it
---@overload fun(self, handler: gcm.LineHandler)
function Source:on(text, handler, only_for) end

---In `build`: like `s:on`, but the lines do not enter Lua. Only the latest is kept, for `s:passed`.
---@param text string
function Source:pass(text) end

---The latest line that `s:pass` took since the last call.
---@return string?
function Source:passed() end

---In a handler: the next line goes to this handler too, whatever it holds (`at` is 1).
function Source:more() end

---Runs after the last line.
---@param callback fun()
function Source:finish(callback) end

---Runs when a followed file has gone quiet: the moment to emit what was held back for more lines.
---@param callback fun()
function Source:idle(callback) end

---In `build`: iterates over the file's first 64 KiB of lines, or over those from the detected line
---if that comes later. The handlers still get them.
---@return fun(): string?
function Source:head() end

---In `build`: relates the file's clock to others.
---@param clock gcm.SourceClock
function Source:clock(clock) end

---Says that the file covers this time. Events do so themselves, with their `time` and `start`.
---@param time integer?
function Source:cover(time) end

---In a handler: whether anything subscribes to a type that this source declared.
---@param type string
---@return boolean
function Source:wants(type) end

---Compiles a line's shape, such as "GC({int}) {text} {ms}ms{end}". The function that it returns
---matches it at `at` and gives the fields' values, or nil. {int} is a whole number; {s}, {ms} and {us}
---a decimal, as ns; {bytes} a size such as 41M, and {mib} a bare number of MiB; {date} ISO 8601, as
---Unix ns; {at} the position; {text} as little as lets the next part match, and {} the same without a
---value; {end} the line's end.
---@param template string
---@return fun(line: string, at?: integer): ...
function Source:template(template) end

---Makes a parser for a log in XML. The function that it returns takes one line after another, and says
---whether each was well-formed. It calls `handlers[NAME]` with the attributes of each start tag, and
---`handlers["/NAME"]` for each end tag.
---@param handlers table<string, fun(attributes: table<string, string>)>
---@return fun(line: string): boolean
function Source:xml(handlers) end

---`text` times `scale`, rounded and free of floating-point error: `s:number("27,033", 1e6)` is
---27033000. The decimal mark is a point or a comma. Nil if it is no number, or too large.
---@param text string?
---@param scale? number a whole number; 1 by default
---@return integer?
function Source:number(text, scale) end

---Unix time in ns of an ISO 8601 stamp such as 2024-05-01T12:00:00.123+0200; UTC without a zone.
---@param text string?
---@return integer?
function Source:date(text) end

---The number of the current line, and false if the file ends before the line does.
---@return integer number
---@return boolean whole
function Source:line() end

---Reports a record that cannot be read. It counts as lost, and a warning gives the first line
---numbers. If the file ends inside the line, the input is marked as cut instead.
---@param line? integer where the record began; the current line by default
function Source:unreadable(line) end

---Marks the input as cut.
---@param what string what the file ends inside, such as "a collection's record"
function Source:cut(what) end

---Counts records that the file shows to be absent.
---@param count integer
function Source:lost(count) end

---Adds a warning about the file to the result.
---@param text string
function Source:warn(text) end

---Refuses the file, naming the current line. Does not return.
---@param why string the cause, and what to do
function Source:fail(why) end

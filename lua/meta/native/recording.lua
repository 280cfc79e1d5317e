---@meta gcm.native.recording
-- engine/bindings/script/recording.c. An engine has one recording open at a time.

---@class gcm.RecordingInfo
---@field start? integer
---@field stop? integer
---@field horizon? integer later events of growing files still wait for the other files
---@field to_unix? integer
---@field late integer
---@field inputs gcm.Input[]
---@field warnings string[]
---@field files string[] the identities of all that were opened

---@class gcm.NativeRecording
---@field open fun(options: {symfs?: string, threads?: boolean, follow?: boolean})
---@field close fun()
---@field cut fun(warning: string) marks the last input as cut
---@field add_file fun(path: string, name: string, in_directory?: boolean): "opened"|"already"|"foreign", string and how it starts
---@field add_pushed fun(name: string)
---@field push fun(type: string, fields: table)
---@field cover fun(from: integer, to: integer)
---@field supersede fun(input: integer, pid: integer?)
---@field ask_for_stage fun(name: string) has a stage in C do a part of an adapter's work
---@field start fun()
---@field run fun(most_events?: integer, up_to?: integer): "ended"|"idle"|"stopped"
---@field stop_following fun() nothing more will be written to its files
---@field stop fun() ends the reading early, though a few more events may come
---@field machine fun(): string the architecture that an input names, else this machine's
---@field now fun(): integer on a steady clock
---@field drain fun()
---@field finish fun()
---@field warn fun(text: string)
---@field interrupted fun(forget?: boolean): boolean
---@field describe fun(): gcm.RecordingInfo
local recording = {}
return recording

-- Teaches gcm a runtime that it does not ship. Each Erlang process collects its own heap, so a pause
-- stops that process and the scheduler that runs it.
--   GCM_PATH=examples/runtimes/erlang.lua gcm run pause why --runtime erlang -- escript app.erl
-- A process can have only one tracer, so this is not for a program that traces itself. The
-- log is written every 50 ms, and `halt` loses what came after that.
local gcm = require "gcm"

-- Logs each collection, until the recording ends. Large heaps are collected by a dirty scheduler,
-- which has the number 0. A minor collection that gives way to a major one has changed nothing.
local TRACER = [[
Tids = maps:from_list([{Number, Tid} || Tid <- filelib:wildcard("*", "/proc/self/task"),
  {ok, Name} <- [file:read_file("/proc/self/task/" ++ Tid ++ "/comm")],
  {match, [Text]} <- [re:run(Name, "^(?|(\\d+)_scheduler|erts_sched_(\\d+))", [{capture, [1], list}])],
  Number <- [list_to_integer(Text)] ]).
Offset = proplists:get_value(time, erlang:system_info(os_monotonic_time_source)) - erlang:monotonic_time().
Sizes = fun(Info) -> lists:keydelete(wordsize, 1, lists:keydelete(mbuf_size, 1, Info)) end.
Loop = fun Loop(Log, Open, Lines) ->
  receive
    {trace_ts, Pid, Kind, Info, _, Time} when Kind == gc_minor_start; Kind == gc_major_start ->
      Loop(Log, maps:put(Pid, {Time, Sizes(Info)}, Open), Lines);
    {trace_ts, Pid, Kind, Info, Scheduler, Time} when is_map_key(Pid, Open) ->
      {Start, Before} = maps:get(Pid, Open),
      Line = [atom_to_list(Kind), " ", integer_to_list(Start + Offset), " ", integer_to_list(Time - Start),
        " ", maps:get(Scheduler, Tids, "0"), " ", pid_to_list(Pid), "\n"],
      Counts = Kind == gc_major_end orelse Sizes(Info) /= Before,
      Loop(Log, maps:remove(Pid, Open), [Lines | [Line || Counts] ]);
    write ->
      erlang:send_after(50, self(), write),
      file:write(Log, Lines),
      filelib:is_dir("{traces}") andalso Loop(Log, Open, []);
    _ ->
      Loop(Log, Open, Lines)
  end
end.
case file:write_file("{traces}/erlang-" ++ os:getpid() ++ ".log", "erlang gc log\n") of
  ok ->
    Parent = self(),
    Tracer = spawn_opt(fun() ->
      {ok, Log} = file:open("{traces}/erlang-" ++ os:getpid() ++ ".log", [append, raw]),
      Parent ! opened,
      self() ! write,
      Loop(Log, #{}, [])
    end, [{min_heap_size, 1000000}]),
    receive opened -> ok after 1000 -> ok end,
    erlang:trace(processes, true, [garbage_collection, monotonic_timestamp, scheduler_id, {tracer, Tracer}]);
  _ -> ok
end.
]]

gcm.runtime("erlang", {
  title = "Erlang",
  program = "^beam",
  files = { ["tracer.erl"] = TRACER },
  environment = { ERL_AFLAGS = { add = [[-eval 'file:eval("{hooks}/tracer.erl")']] } },
  threads = { ["^%d+_dirty_cpu"] = "pause", ["^erts_dcpus_"] = "pause" },
  advice = {
    running = "Keep large data in ETS or binaries, or spawn that process with a larger min_heap_size.",
    fewer_threads = "+SDcpu",
  },
})

local function detect(line)
  return line == "erlang gc log"
end

gcm.source("erlang-log", { detect = detect }, function(s)
  local emit = s:event("erlang.gc", { start = "time", duration = "ns", kind = "text", process = "id" })
  local read = s:template "gc_{text}_end {int} {int} {int} <0.{int}.{}>{end}"
  s:clock { to_monotonic = 0 }
  s:on(function(line)
    local kind, start, duration, tid, process = read(line)
    if kind then
      local header = { time = start + duration, tid = tid > 0 and tid or nil }
      emit({ start = start, duration = duration, kind = kind, process = process }, header)
    elseif not detect(line) then
      s:unreadable()
    end
  end)
end)

return gcm.adapter("erlang", { emits = { "gc.pause", "gc.collection" } }, function(a)
  a:on("erlang.gc", function(e)
    local span =
      { runtime = "erlang", start = e.start, duration = e.duration, name = e.kind, domain = e.process }
    a:emit("gc.pause", span)
    span.pause = e.duration
    span.generation = e.kind == "major" and 2 or 0
    a:emit("gc.collection", span)
  end)
end)

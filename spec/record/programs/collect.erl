#!/usr/bin/env escript
%% Builds large lists. Prints when, and the virtual machine's own count of collections and time in them.
-mode(compile).

main([]) ->
    Now = fun() -> proplists:get_value(time, erlang:system_info(os_monotonic_time_source)) end,
    timer:sleep(200),
    erlang:system_flag(microstate_accounting, true),
    {{Before, _, _}, From} = {erlang:statistics(garbage_collection), Now()},
    _ = lists:sum([length(lists:reverse([{N} || N <- lists:seq(1, 300000)])) || _ <- lists:seq(1, 4)]),
    {{After, _, _}, To} = {erlang:statistics(garbage_collection), Now()},
    Time = lists:sum([Gc || #{counters := #{gc := Gc}} <- erlang:statistics(microstate_accounting)]),
    Nanoseconds = erlang:convert_time_unit(Time, perf_counter, nanosecond),
    io:format("~b ~b ~b ~b~n", [From, To, After - Before, Nanoseconds]),
    {tracer, Tracer} = erlang:trace_info(self(), tracer),
    [wait_for(Tracer) || _ <- [lines, writing, written]].

wait_for(Tracer) ->
    timer:sleep(100),
    process_info(Tracer, message_queue_len) == {message_queue_len, 0} orelse wait_for(Tracer).

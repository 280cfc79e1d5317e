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
    io:format("~b ~b ~b ~b~n", [From, To, After - Before, erlang:convert_time_unit(Time, perf_counter, nanosecond)]),
    timer:sleep(500).

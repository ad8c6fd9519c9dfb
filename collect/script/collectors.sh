# Starts, pauses and stops each collector.

PERFETTO_FOLDER=/data/misc/perfetto-traces

why_it_ended() { grep -v '^[[:space:]]*$' "$logs/$1.log" | head -n 4 | tr '\n' ' '; }

is_ready_or_over() { [ -s "$1" ] || have_ended "$2"; }

# start NAME SIGNAL FILE COMMAND...: the signal stops it, and it is ready once the file has something in it.
start() {
    name=$1 signal=$2 sign=$3
    shift 3
    "$@" >"$logs/$name.out" 2>"$logs/$name.log" </dev/null &
    started=$!
    running="$running $signal:$started"
    [ -z "$sign" ] || await 60 is_ready_or_over "$sign" "$started"
    is_alive "$started"
}

tell_perf() {
    [ "$perf_listens" ] || return 0
    echo "$1" >&5
    read -r answer <&6
    [ "$answer" != gone ] || perf_listens=
}

# Only the sampled events stop. The dummy event goes on, so that libraries loaded meanwhile get their names.
switch_perf() {
    for each in $(echo "$sampled" | tr , ' '); do
        tell_perf "$1 $each"
        tell_perf "$1 $each:u"
    done
}

start_perf() {
    set -- -F "$frequency" -o "$folder/perf.data"
    [ -z "$call_graph" ] || set -- "$@" --call-graph "$call_graph"
    case $perf_options in *--clockid*) set -- "$@" -k monotonic_raw ;; esac
    if [ -n "$system_wide" ]; then
        set -- "$@" -a ${cpus:+-C "$cpus"}
        # Otherwise perf keeps no binary that is only a caller.
        [ -z "$is_remote" ] || [ -z "$call_graph" ] || set -- "$@" ${all_binaries:+"$all_binaries"}
    else
        # perf ignores -C for a process, so the import applies the mask. Listing every library spares it a pass over the samples.
        set -- "$@" -p "$pid" ${cpus:+--sample-cpu} ${all_binaries:+"$all_binaries"}
    fi
    case $perf_options in
    *--control*)
        make_pipe perf-commands && make_pipe perf-answers
        exec 5<>"$work/perf-commands" 6<>"$work/perf-answers"
        (
            perf_record -e "dummy:u,$sampled" --control fd:5,6 "$@" >"$logs/perf.log" 2>&1 &
            echo "$!" >"$work/perf.pid"
            wait "$!"
            echo gone >&6
        ) </dev/null >/dev/null 2>&1 &
        perf_listens=yes
        tell_perf enable
        read -r started <"$work/perf.pid"
        running="$running INT:$started"
        [ "$perf_listens" ]
        ;;
    *) start perf INT "$folder/perf.data" perf_record -e "$sampled" "$@" ;;
    esac || refuse "perf failed: $(why_it_ended perf)"
}

# For a result made elsewhere, perf keeps the binaries and kallsyms that it sampled.
perf_record() {
    [ -z "$is_remote" ] || exec perf --buildid-dir "$folder/symbols" record "$@"
    exec perf record -N "$@"
}

start_block_stacks() {
    start block-stacks INT "$folder/block.data" perf_record ${is_remote:+${all_binaries:+"$all_binaries"}} -a -g -m 1024 -k monotonic_raw -o "$folder/block.data" \
        -e block:block_bio_queue,block:block_rq_insert,block:block_rq_issue,block:block_rq_complete ||
        refuse "perf cannot record the stacks of block requests: $(why_it_ended block-stacks)"
}

start_simpleperf() {
    set -- -e "$sampled" -f "$frequency" --clockid monotonic_raw -o "$folder/perf.data" --start_profiling_fd 1
    [ -z "$call_graph" ] || set -- "$@" --call-graph "$call_graph"
    [ -z "$cpus" ] || set -- "$@" --cpu "$cpus"
    sign=$logs/simpleperf.out
    if [ -n "$system_wide" ]; then
        set -- "$@" -a
    elif [ -n "$package" ]; then
        # It waits for the package to start.
        set -- "$@" --app "$package"
        sign=
    else
        set -- "$@" -p "$pid"
    fi
    start simpleperf INT "$sign" simpleperf record "$@" || refuse "simpleperf failed: $(why_it_ended simpleperf)"
}

keep_simpleperf_binaries() {
    simpleperf report -i "$folder/perf.data" --children --sort dso 2>/dev/null | sed -n 's|^[^/]*% *\(/.*[^ ]\) *$|\1|p' |
        while read -r binary; do
            [ ! -f "$binary" ] || { mkdir -p "$folder/symbols${binary%/*}" && cp "$binary" "$folder/symbols$binary"; }
        done
}

start_ftrace() {
    mkdir "$tracefs/instances/tracelake-$$" || refuse "cannot make an ftrace instance in $tracefs/instances"
    instance=$tracefs/instances/tracelake-$$
    echo 0 >"$instance/tracing_on"
    echo mono_raw >"$instance/trace_clock" || refuse "this kernel's ftrace lacks the mono_raw clock, which came with Linux 4.1"
    kilobytes=$((262144 / $(grep -c '^cpu[0-9]' /proc/stat)))
    echo "${buffer_kb:-$((kilobytes < 16384 ? kilobytes : 16384))}" >"$instance/buffer_size_kb" ||
        refuse "the kernel has no room for the trace buffers; give --knob buffer-size a smaller one"
    for option in record-tgid copy_trace_marker; do
        [ ! -e "$instance/options/$option" ] || echo 1 >"$instance/options/$option"
    done
    for pattern in $events; do
        for event in "$instance"/events/$pattern; do
            [ ! -e "$event/enable" ] || echo 1 >"$event/enable"
        done
    done
    echo "# tracer: nop" >"$folder/trace.txt"
    # A reader that waits is woken by every event, its own too, and would keep a CPU busy.
    if dd if=/dev/null iflag=nonblock >/dev/null 2>&1; then
        (
            until [ -e "$work/stopping" ]; do
                sleep 0.3
                drain
            done
            drain
        ) >/dev/null 2>&1 &
        drainer=$!
    fi
    echo 1 >"$instance/tracing_on"
    now=$(utc_ns)
    echo "trace_event_clock_sync: realtime_ts=${now%??????}" >"$instance/trace_marker"
}

drain() { dd if="$instance/trace_pipe" iflag=nonblock bs=65536 >>"$folder/trace.txt"; }

switch_ftrace() { [ -z "$instance" ] || echo "$1" >"$instance/tracing_on"; }

stop_ftrace() {
    [ -n "$instance" ] || return 0
    switch_ftrace 0
    : >"$work/stopping"
    if [ -n "$drainer" ]; then wait "$drainer"; else cat "$instance/trace" >"$folder/trace.txt"; fi
    await 5 rmdir "$instance" 2>/dev/null || say note "cannot remove $instance"
    instance=
}

perfetto_config() {
    echo 'buffers { size_kb: 65536 } write_into_file: true file_write_period_ms: 1000'
    echo 'data_sources { config { name: "linux.process_stats" process_stats_config { scan_all_processes_on_start: true } } }'
    echo 'data_sources { config { name: "linux.ftrace" ftrace_config { compact_sched { enabled: true }'
    for event in $events ftrace/print; do
        case $event in *\**) ;; *) echo "ftrace_events: \"$event\"" ;; esac
    done
    [ -z "$package" ] || echo "atrace_apps: \"$package\" atrace_categories: \"view\" atrace_categories: \"gfx\""
    echo '} } }'
    [ "$analysis" != power ] || echo 'data_sources { config { name: "android.power" android_power_config {
        battery_poll_ms: 250 collect_power_rails: true battery_counters: BATTERY_COUNTER_CHARGE
        battery_counters: BATTERY_COUNTER_CAPACITY_PERCENT battery_counters: BATTERY_COUNTER_CURRENT } } }'
}

# SELinux lets perfetto write only to its own folder, and read its settings only from a pipe.
start_perfetto() {
    perfetto_file=$PERFETTO_FOLDER/tracelake-$$
    perfetto_config | tee "$logs/perfetto.config" | perfetto --txt -c - -o "$perfetto_file" >"$logs/perfetto.log" 2>&1 &
    started=$!
    running="$running TERM:$started"
    await 10 is_ready_or_over "$perfetto_file" "$started"
    is_alive "$started" || refuse "perfetto failed: $(why_it_ended perfetto)"
}

start_meters() {
    case $meter in
    socwatch)
        start socwatch INT "$logs/socwatch.out" \
            socwatch -m -f cpu-cstate -f cpu-pstate -f pkg-pwr -r sum -r int -o "$logs/socwatch"
        ;;
    turbostat)
        start turbostat INT "$folder/turbostat.txt" \
            turbostat --enable Time_Of_Day_Seconds -i 0.1 -o "$folder/turbostat.txt"
        ;;
    esac || say note "$meter failed, so energy is not measured: $(why_it_ended "$meter")"
    if [ -n "$gpu_interval" ] && has nvidia-smi; then
        start nvidia-smi INT "$logs/nvidia-smi.out" env TZ=UTC nvidia-smi --format=csv -lms "$gpu_interval" \
            --query-gpu=timestamp,index,utilization.gpu,utilization.memory,power.draw,temperature.gpu ||
            rm "$logs/nvidia-smi.out"
    fi
}

stop_collectors() {
    switch_ftrace 0
    for each in $running; do kill -s "${each%:*}" "${each#*:}" 2>/dev/null; done
    stop_ftrace
    for collector_pid in $running; do
        await 300 have_ended "${collector_pid#*:}" || end TERM 5 "${collector_pid#*:}"
    done
    running='' perf_listens=''
    [ -z "$perfetto_file" ] || { cat "$perfetto_file" >"$folder/trace.perfetto-trace" && rm -f "$perfetto_file"; }
    [ ! -e "$logs/nvidia-smi.out" ] || mv "$logs/nvidia-smi.out" "$folder/nvidia-smi.csv"
    for report in "$logs"/socwatch*.csv; do
        [ ! -e "$report" ] || mv "$report" "$folder"
    done
    perfetto_file=''
}

keep_symbols() {
    mkdir -p "$folder/symbols"
    [ "$sampler" != simpleperf ] || keep_simpleperf_binaries
    find /tmp/ -maxdepth 1 -name 'perf-*.map' \( -newer "$work/began" -o -name "perf-$pid.map" \) \
        -exec cp {} "$folder/symbols" \;
} 2>/dev/null

# VTune's protocol: the command runs afresh for each event, which is named in its environment.
# tell_custom_collector EVENT SECONDS. One that does not return in time goes on, until the collection ends.
tell_custom_collector() {
    [ -n "$collector" ] || return 0
    AMPLXE_COLLECT_CMD=$1 VTUNE_COLLECT_CMD=$1 AMPLXE_COLLECT_PID=$pid VTUNE_COLLECT_PID=$pid \
        sh -c "$collector" >>"$logs/custom.log" 2>&1 </dev/null 3>&- 5>&- 6>&- &
    invocation=$!
    if await "$2" have_ended "$invocation"; then wait "$invocation"; else lingering="$lingering $invocation"; fi
}

stop_custom_collector() {
    [ "$is_custom_started" ] || return 0
    is_custom_started=
    tell_custom_collector stop 60 || say note "the custom collector failed to stop: $(why_it_ended custom)"
    for invocation in $lingering; do end_tree "$invocation"; done
}

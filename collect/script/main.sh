# `supervise` runs the collectors, and `launch` the application. tracelake starts each on a connection of its own,
# so that the application has the user's terminal and the supervisor learns when tracelake has gone.

MFX_NOTE='# tracelake wrote this for one run, and removes it afterwards.'

use_folder() {
    folder=$(cd "$1" && pwd) || exit
    work=$folder/.work logs=$folder/logs host=$(uname -n)
    export AMPLXE_DATA_DIR="$folder/data" VTUNE_DATA_DIR="$folder/data" AMPLXE_HOSTNAME="$host" VTUNE_HOSTNAME="$host"
}

utc_ns() {
    now=$(date +%s%N)
    case $now in *[!0-9]*) now=$(date +%s)000000000 ;; esac
    echo "$now"
}

# The time in UTC and, where the ITT library runs, on the other clocks too.
clocks() {
    readings=$(cd "$work" && TRACELAKE_PRINT_CLOCKS=1 LD_PRELOAD=./libtracelake_itt.so env true 2>/dev/null)
    if [ -n "$readings" ]; then echo "$readings" | head -n 1; else utc_ns; fi
}

record() { printf '%s\n' "$*" >>"$folder/collection.txt"; }

enter() {
    state=$1
    echo "$state" >"$work/state"
    say state "$state"
}

pause() {
    [ "$state" = recording ] || return 0
    record pause "$(utc_ns)"
    switch_perf disable
    switch_ftrace 0
    tell_custom_collector pause 5
    enter paused
}

resume() {
    [ "$state" = paused ] || return 0
    tell_custom_collector resume 5
    switch_ftrace 1
    switch_perf enable
    record resume "$(utc_ns)"
    enter recording
}

# Media SDK reads only $HOME/.mfx_trace. With `set -C`, a file that is there already is left alone.
provide_mfx_trace() {
    [ -z "$use_itt" ] || [ -z "$HOME" ] || [ -L "$HOME/.mfx_trace" ] ||
        ! (set -C && printf 'Output=0x30\n%s\n' "$MFX_NOTE" >"$HOME/.mfx_trace") 2>/dev/null || mfx_trace=$HOME/.mfx_trace
}

launch_package() {
    monkey -p "$package" -c android.intent.category.LAUNCHER 1 >"$logs/monkey.log" 2>&1
    await 30 pidof "$package" >/dev/null || refuse "$package did not start: $(why_it_ended monkey)"
    pid=$(pidof "$package" | cut -d ' ' -f 1)
}

start_recording() {
    printf '# tracelake collection\nhost %s\nanalysis %s\nkernel %s\n' "$host" "$analysis" "$(uname -r)" >"$folder/collection.txt"
    [ -z "$command$package" ] || record command "$(printf %s "$command$package" | tr '\n' ' ')"
    [ -z "$cpus" ] || record cpus "$cpus"
    [ -z "$package" ] || am force-stop "$package"
    start_meters
    [ -z "$block_stacks" ] || start_block_stacks
    [ -z "$sampler" ] || "start_$sampler"
    [ -z "$tracer" ] || "start_$tracer"
    [ -z "$package" ] || launch_package
    [ -z "$pid" ] || record target "$pid"
    is_custom_started=yes
    tell_custom_collector start 5 || refuse "the custom collector failed to start: $(why_it_ended custom)"
    record start "$(clocks)"
    state=recording
    if [ -n "$start_paused" ]; then
        record pause 0
        pause
    else
        enter recording
    fi
}

stop_recording() {
    case $state in recording | paused)
        record stop "$(clocks)"
        record reason "$1"
        enter stopping
        ;;
    esac
    switch_ftrace 0
    switch_perf disable
    stop_collectors
    stop_custom_collector
}

# Runs however the supervisor ends.
clean_up() {
    trap '' INT TERM
    stop_recording "${reason:-it was interrupted}"
    [ -z "$launched" ] || end_tree "$launched"
    [ -z "$package" ] || [ -z "$state" ] || am force-stop "$package"
    [ -z "$mfx_trace" ] || ! grep -qF "$MFX_NOTE" "$mfx_trace" || rm -f "$mfx_trace"
    # shellcheck disable=SC2086
    [ -z "$helpers" ] || kill $helpers 2>/dev/null
    [ -z "$is_remote" ] || [ -z "$state" ] || keep_symbols
    rm -rf "$work"
    say 'done'
}

# Sets `reason` if the collection is to end.
on_tick() {
    silent_ticks=$((silent_ticks + 1))
    if [ -n "$expects_heartbeat" ] && [ "$silent_ticks" -gt 60 ]; then
        reason="the connection was lost"
    elif [ -n "$pid" ] && ! is_alive "$pid"; then
        # A launched program's exit status is on its way.
        [ -n "$launched" ] && [ -z "$has_vanished" ] || reason="the process ended"
        has_vanished=yes
    elif [ -n "$limit_kb" ] && [ "$state" != stopping ]; then
        used=$(du -sk "$folder" ${perfetto_file:+"$perfetto_file"} | { read -r own _ && read -r more _; echo $((own + ${more:-0})); })
        [ "$used" -lt "$limit_kb" ] || echo "detach the data limit was reached" >&3
    fi
}

await_launch() {
    make_pipe gate
    exec 7<>"$work/gate"
    : >"$work/ready"
    say ready
    until [ -n "$launched" ]; do
        read -r message argument <&3
        case $message in
        launched) launched=$argument pid=$argument ;;
        stop) exit 1 ;;
        esac
    done
}

supervise() {
    trap '' HUP PIPE
    trap 'exit 1' INT TERM
    trap clean_up EXIT
    mkdir -p "$work" "$logs" "$folder/data"
    : >"$work/began"
    make_pipe control || refuse "cannot make a pipe in $work"
    exec 3<>"$work/control" 4<&0
    if [ "$1" = controlled ]; then
        { while read -r line; do echo "$line"; done; echo "stop the connection was lost"; } <&4 >&3 2>/dev/null &
        helpers="$helpers $!" expects_heartbeat=$is_remote
    fi
    check_target
    [ -z "$sampled" ] || check_sampler
    check_tracer
    check_meter
    [ -z "$command" ] || { await_launch && provide_mfx_trace; }
    start_recording
    [ -z "$launched" ] || echo go >&7
    timer again 0.5 tick
    [ -z "$duration" ] || timer once "$duration" "stop the duration was over"
    [ -z "$resume_after" ] || timer once "$resume_after" resume
    until [ -n "$reason" ]; do
        read -r message argument <&3 || continue
        case $message in
        alive) silent_ticks=0 ;;
        tick) on_tick ;;
        pause) pause ;;
        resume) resume ;;
        stop) reason=${argument:-it was stopped} ;;
        exited)
            reason="the application ended" launched=
            record status "$argument"
            say status "$argument"
            ;;
        detach)
            say note "recording ends here: $argument"
            stop_recording "$argument"
            [ -n "$launched" ] || reason=$argument package=
            ;;
        esac
    done
}

# The application waits at the gate, with its pid known, until the collectors are attached.
launch() {
    eval "set -- $command"
    if [ -n "$use_opencl" ] && has cliloader; then
        export CLI_ChromeCallLogging=1 CLI_ChromePerformanceTiming=1 CLI_DumpDir="$folder/data/opencl"
        set -- cliloader "$@"
    fi
    if [ -n "$use_itt" ] && [ -e "$work/libtracelake_itt.so" ]; then
        export INTEL_LIBITTNOTIFY64="$work/libtracelake_itt.so" TRACELAKE_CONTROL="$work"
    fi
    cd "${directory:-.}" || exit
    # The application keeps the error stream. This shell would only say `Terminated` there, after a stop that was asked for.
    # shellcheck disable=SC2016
    { sh -c 'exec 2>&9 9>&- && echo "launched $$" 1<>"$0/control" && read -r _ <"$0/gate" && exec "$@"' "$work" "$@"; } 9>&2 2>/dev/null
    tell_supervisor exited $?
}

tell_supervisor() { [ ! -p "$work/control" ] || echo "$*" 1<>"$work/control"; }

is_launchable() { [ -e "$work/ready" ] || have_ended "$supervisor"; }

alone() {
    mkdir "$1" || exit
    use_folder "$1"
    mkdir "$work"
    cp "$(dirname "$0")/libtracelake_itt.so" "$work" 2>/dev/null
    supervise alone >&2 &
    supervisor=$!
    trap 'tell_supervisor stop it was interrupted' INT TERM HUP
    [ -z "$command" ] || { await 60 is_launchable && is_alive "$supervisor" && launch; }
    while is_alive "$supervisor"; do wait "$supervisor"; done
    grep -q '^stop ' "$folder/collection.txt" 2>/dev/null || { rm -rf "$folder" && exit 1; }
    say "Copy the folder $folder, and run: tracelake import ${folder##*/}" >&2
}

sampler='' all_binaries='' tracer='' meter='' running='' helpers='' lingering='' instance='' drainer='' state='' reason='' launched=''
mfx_trace='' perfetto_file='' perf_listens='' is_custom_started='' expects_heartbeat='' has_vanished='' silent_ticks=0
case ${1:-} in
--supervise) use_folder "$2" && supervise controlled ;;
--launch) trap : INT QUIT && use_folder "$2" && launch ;;
*) alone "${1:-tracelake-$analysis}" ;;
esac

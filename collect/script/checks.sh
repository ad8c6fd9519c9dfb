# Finds out what the target allows before anything starts, and says what to change. It changes nothing.

refuse() {
    say problem "$*"
    exit 1
}

check_target() {
    if [ -n "$process" ]; then
        # shellcheck disable=SC2046
        set -- $(pidof "$process")
        [ $# -gt 0 ] || refuse "no process is named $process"
        [ $# = 1 ] || refuse "several processes are named $process: $*; choose one with --target-pid"
        pid=$1
    fi
    if [ -n "$pid" ]; then
        is_alive "$pid" || refuse "no process has the id $pid"
        kill -0 "$pid" 2>/dev/null || has simpleperf || refuse "process $pid is another user's; run as that user, or as root"
    elif [ -n "$package" ]; then
        pm path "$package" >/dev/null 2>&1 || refuse "the package $package is not installed"
    elif [ -n "$command" ]; then
        eval "set -- $command"
        [ -d "${directory:-.}" ] || refuse "there is no folder $directory"
        (cd "${directory:-.}" && found=$(command -v "$1") && case $found in */*) [ -f "$found" ] && [ -x "$found" ] ;; esac) ||
            refuse "$1 is not a program that can be run"
    fi
}

check_sampler() {
    sampler=perf
    ! has simpleperf || sampler=simpleperf
    has "$sampler" || refuse "perf is not installed; on Debian it is the package linux-perf, on Ubuntu linux-tools-generic, on Fedora perf"
    [ "$sampler" = perf ] || return 0
    perf_options=$(perf record -h 2>&1)
    case $perf_options in *--freq*) ;; *) refuse "perf does not run: $(echo "$perf_options" | head -n 1)" ;; esac
    case $perf_options in *--buildid-all*) all_binaries=--buildid-all ;; esac
    paranoid=$(cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null) || refuse "this kernel has no perf events"
    allowed=2
    [ -z "$system_wide" ] || allowed=0
    # Root, and a perf with capabilities, pass whatever the setting.
    [ "$paranoid" -le "$allowed" ] || [ "$(id -u)" = 0 ] || perf stat -e cpu-clock ${system_wide:+-a} true >/dev/null 2>&1 ||
        refuse "kernel.perf_event_paranoid is $paranoid, and this needs $allowed or less; run as root, or: sudo sysctl kernel.perf_event_paranoid=$allowed"
}

# Sets `tracer`, or else `obstacle`.
find_tracer() {
    if has perfetto && [ -d "$PERFETTO_FOLDER" ]; then
        tracer=perfetto
        return
    fi
    obstacle="tracefs is not mounted; run: sudo mount -t tracefs tracefs /sys/kernel/tracing"
    for tracefs in /sys/kernel/tracing /sys/kernel/debug/tracing; do
        [ ! -w "$tracefs/instances" ] || { tracer=ftrace && return; }
    done
    [ "$(id -u)" = 0 ] || obstacle="kernel tracing needs write access to /sys/kernel/tracing/instances; run as root, as with sudo"
}

check_tracer() {
    [ -n "$events" ] || return 0
    find_tracer
    [ -z "$tracer" ] || return 0
    case $analysis in
    disk-io | system-overview) refuse "$obstacle" ;;
    *) say note "the scheduler and drivers are not traced: $obstacle" ;;
    esac
}

check_meter() {
    [ "$analysis" = power ] && [ "$tracer" != perfetto ] || return 0
    for tool in turbostat socwatch; do
        ! has "$tool" || meter=$tool
    done
    if [ -z "$meter" ]; then
        lack="energy needs SoC Watch or turbostat on the PATH; on Debian, turbostat is in the package linux-cpupower"
    elif [ "$(id -u)" != 0 ]; then
        lack="$meter needs root; run with sudo" meter=
    else
        return 0
    fi
    [ -n "$tracer$collector" ] || has nvidia-smi || refuse "$lack"
    say note "$lack"
}

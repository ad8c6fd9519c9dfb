# Small helpers for processes and pipes. A target may have only a plain POSIX shell and toybox.

# Tells the controller, or the person who runs the script. The first word is the kind of message.
say() { printf '%s\n' "$*" 2>/dev/null; }

has() { command -v "$1" >/dev/null 2>&1; }

is_alive() {
    { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
    case ${stat##*) } in Z* | X*) return 1 ;; esac
}

# await SECONDS COMMAND...: until the command succeeds.
await() {
    tries=$(($1 * 50))
    shift
    until "$@"; do
        tries=$((tries - 1))
        [ "$tries" -gt 0 ] || return 1
        sleep 0.02
    done
}

have_ended() {
    for each; do ! is_alive "$each" || return 1; done
}

with_descendants() (
    echo "$1"
    grep -l "^PPid:[[:space:]]*$1\$" /proc/[0-9]*/status 2>/dev/null | while IFS=/ read -r _ _ child _; do
        with_descendants "$child"
    done
)

# end SIGNAL SECONDS PID...: asks, waits, then insists.
end() {
    signal=$1 patience=$2
    shift 2
    kill -s "$signal" "$@" 2>/dev/null
    await "$patience" have_ended "$@" || kill -s KILL "$@" 2>/dev/null
}

end_tree() {
    # shellcheck disable=SC2046
    have_ended "$1" || end TERM 3 $(with_descendants "$1")
}

# Android forbids named pipes. There, a link to an unnamed one serves.
make_pipe() {
    mkfifo "$work/$1" 2>/dev/null && return
    # shellcheck disable=SC2216
    true | sleep 2147483 >/dev/null 2>&1 &
    helpers="$helpers $!"
    await 5 test -p "/proc/$!/fd/0" && ln -s "/proc/$!/fd/0" "$work/$1"
}

# timer once|again SECONDS MESSAGE: sends the message to the main loop.
timer() {
    (
        trap 'kill "$!"; exit' TERM
        while :; do
            sleep "$2" &
            wait "$!"
            echo "$3" >&3
            [ "$1" = again ] || exit
        done
    ) >/dev/null 2>&1 &
    helpers="$helpers $!"
}

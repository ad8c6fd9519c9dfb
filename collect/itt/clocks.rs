//! Reads the kernel's clocks.

use std::ffi::{c_int, c_long};
use std::io::Write;

const REALTIME: c_int = 0;
const MONOTONIC: c_int = 1;
const MONOTONIC_RAW: c_int = 4;
const BOOTTIME: c_int = 7;

unsafe extern "C" {
    safe fn clock_gettime(clock: c_int, time: &mut [c_long; 2]) -> c_int;
}

fn read(clock: c_int) -> u64 {
    let mut time = [0; 2];
    clock_gettime(clock, &mut time);
    time[0] as u64 * 1_000_000_000 + time[1] as u64
}

/// On the clock that perf and ftrace are told to use.
pub fn now() -> u64 {
    read(MONOTONIC_RAW)
}

/// A shell cannot read these clocks, so the recording script preloads this library into a program that does nothing.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = print_if_asked;

extern "C" fn print_if_asked() {
    if std::env::var_os("TRACELAKE_PRINT_CLOCKS").is_none() {
        return;
    }
    // The tightest of a few tries, since any one may be interrupted.
    let tries = (0..8).map(|_| [REALTIME, MONOTONIC, MONOTONIC_RAW, BOOTTIME, REALTIME].map(read));
    let [before, mono, raw, boot, after] = tries.min_by_key(|times| times[4].abs_diff(times[0])).unwrap_or_default();
    let (utc, error) = (before.midpoint(after), after.abs_diff(before));
    let _ = writeln!(std::io::stdout(), "{utc} error={error} mono={mono} mono_raw={raw} boot={boot}");
}

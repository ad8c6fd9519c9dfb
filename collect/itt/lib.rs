//! A collector for Intel's ITT API. A program loads it if `INTEL_LIBITTNOTIFY64` names it.
//!
//! It has no dependencies, since `build.rs` builds it with a plain `rustc`.

mod api;
mod clocks;
mod control;
mod log;

use std::ffi::{CStr, c_char, c_int, c_long, c_void};

/// The size of a `pthread_mutex_t`, in words.
const MUTEX_WORDS: usize = if cfg!(target_arch = "x86_64") { 5 } else { 6 };

/// The start of `__itt_global`.
#[repr(C)]
pub struct Global {
    magic: [u8; 8],
    versions_and_flags: [c_long; 6],
    mutex: [usize; MUTEX_WORDS],
    library: *mut c_void,
    error_handler: *mut c_void,
    library_path: *mut c_void,
    functions: *const Function,
}

#[repr(C)]
struct Function {
    name: *const c_char,
    slot: *mut *const (),
    initial: *const (),
    absent: *const (),
    group: c_int,
}

/// Fills in the program's table of ITT functions.
///
/// # Safety
/// `global` is the program's `__itt_global`, whose list of functions ends with one that has no name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __itt_api_init(global: *const Global, _groups: c_int) {
    unsafe {
        let mut function = (*global).functions;
        while !(*function).name.is_null() {
            let name = CStr::from_ptr((*function).name).to_str().unwrap_or_default();
            *(*function).slot = api::function(name.trim_start_matches("__itt_")).unwrap_or((*function).absent);
            function = function.add(1);
        }
    }
}

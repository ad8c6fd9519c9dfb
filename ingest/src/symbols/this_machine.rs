//! What the machine that tracelake runs on can tell about a recording that was made on it.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::Machine;
use super::elf::Elf;

pub(super) fn has_host_name(recorded: &Machine<'_>) -> bool {
    recorded.host.is_some_and(|host| rustix::system::uname().nodename().to_bytes() == host.as_bytes())
}

pub(super) fn runs_kernel(recorded: &Machine<'_>, build_id: Option<&[u8]>) -> bool {
    match build_id {
        Some(id) => fs::read("/sys/kernel/notes").is_ok_and(|notes| memchr::memmem::find(&notes, id).is_some()),
        None => {
            has_host_name(recorded)
                && recorded
                    .release
                    .is_some_and(|release| rustix::system::uname().release().to_bytes() == release.as_bytes())
        }
    }
}

pub(super) fn kallsyms() -> Option<&'static str> {
    static TEXT: OnceLock<Option<String>> = OnceLock::new();
    TEXT.get_or_init(|| fs::read_to_string("/proc/kallsyms").ok()).as_deref()
}

/// The kernel takes tens of milliseconds to print its symbols, which another core can spend in advance.
pub(crate) fn read_kallsyms_ahead() {
    rayon::spawn(|| {
        kallsyms();
    });
}

/// The vDSO is in no file, but every process has the kernel's copy.
pub(super) fn vdso() -> Option<Elf> {
    let maps = fs::read_to_string("/proc/self/maps").ok()?;
    let (start, end) = maps.lines().find(|line| line.ends_with("[vdso]"))?.split(' ').next()?.split_once('-')?;
    let (start, end) = (u64::from_str_radix(start, 16).ok()?, u64::from_str_radix(end, 16).ok()?);
    let mut bytes = vec![0; (end - start) as usize];
    File::open("/proc/self/mem").ok()?.read_exact_at(&mut bytes, start).ok()?;
    Elf::new(Path::new("[vdso]"), bytes.into())
}

/// Where `perf record` keeps a copy of each module that it sampled.
pub(super) fn perf_cache() -> Option<PathBuf> {
    std::env::var_os("PERF_BUILDID_DIR").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".debug")))
}

//! How much memory this process may use, and in what pages.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use rustix::thread::{disable_transparent_huge_pages, transparent_huge_pages_are_disabled};

static BEGAN_WITHOUT_HUGE_PAGES: LazyLock<bool> = LazyLock::new(|| transparent_huge_pages_are_disabled() == Ok(true));

/// The machine's, or less if a cgroup or a resource limit says so.
pub fn available() -> Option<usize> {
    let machine = rustix::system::sysinfo();
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own =
        Path::new("/sys/fs/cgroup").join(groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default());
    let files = own
        .ancestors()
        .map(|group| group.join("memory.max"))
        .chain(["/sys/fs/cgroup/memory/memory.limit_in_bytes".into()]);
    let of_groups = files.filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok());
    let limit = rustix::process::getrlimit(rustix::process::Resource::Data).current;
    of_groups.chain(limit).chain([machine.totalram * u64::from(machine.mem_unit)]).min()?.try_into().ok()
}

/// Huge pages save up to a tenth of the time where memory is at hand, but take more of it, and cost a fifth or more in a
/// virtual machine that gives free memory back.
pub fn use_small_pages() {
    LazyLock::force(&BEGAN_WITHOUT_HUGE_PAGES);
    let _ = disable_transparent_huge_pages(true);
}

/// Children inherit the choice, and a program that is measured must run as it would without us.
pub fn with_usual_pages<T>(launch: impl FnOnce() -> T) -> T {
    let _ = disable_transparent_huge_pages(*BEGAN_WITHOUT_HUGE_PAGES);
    let outcome = launch();
    use_small_pages();
    outcome
}

//! How much memory this process may use, and in what pages.

use std::fs;
use std::path::Path;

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
/// virtual machine that gives free memory back. Children inherit this, so `collect` must leave it alone.
pub fn use_small_pages() {
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

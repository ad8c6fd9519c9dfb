//! Finds the files that a recording refers to. A file whose build id differs is never used.

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use object::Object;

use super::binary::Binary;
use super::blob::Blob;
use super::debuginfod::Debuginfod;
use super::elf::Elf;
use super::search_dirs::SearchDirs;
use super::{FileId, Lack, Machine, loaded, this_machine};
use crate::Options;
use crate::bytes::hex;
use crate::chunks::text_of;
use crate::diagnostics::Diagnostics;
use crate::error::{Fault, Place, Result};
use crate::input::Input;

const SYSTEM_DEBUG_DIR: &str = "/usr/lib/debug";
const VDSO: &str = "[vdso]";
const MAX_KALLSYMS_BYTES: usize = 256 << 20;

pub(crate) struct Finder<'a> {
    pub machine: Machine<'a>,
    /// For a short recording, whose memory is no concern, and which would leave a core idle.
    pub loads_lines_early: bool,
    /// The text of `--kallsyms`.
    pub(super) given_kallsyms: Option<String>,
    /// Copies that kernel traces in the result brought along.
    pub(super) traced_kallsyms: Vec<Arc<str>>,
    dirs: SearchDirs<'a>,
    debuginfod: Debuginfod,
}

impl<'a> Finder<'a> {
    pub fn new(options: &'a Options, machine: Machine<'a>, traced_kallsyms: Vec<Arc<str>>) -> Result<Finder<'a>> {
        let given_kallsyms = options.kallsyms.as_deref().map(read_kallsyms).transpose()?;
        Ok(Finder {
            machine,
            loads_lines_early: false,
            given_kallsyms,
            traced_kallsyms,
            dirs: SearchDirs::new(&options.search_dirs),
            debuginfod: Debuginfod::from_environment(),
        })
    }

    pub(super) fn binary(&self, file: &FileId) -> Result<Arc<Binary>, Lack> {
        let main = match &file.build_id {
            Some(id) => self.with_build_id(file, id),
            None => self.without_build_id(file),
        }?;
        let debug = if main.has(".debug_info") { None } else { self.debug_file(&main, &file.path) };
        Ok(loaded::binary(main, debug))
    }

    fn with_build_id(&self, file: &FileId, id: &[u8]) -> Result<Elf, Lack> {
        let cached = self.under_build_id(id, &["/elf", "/vdso", ""]);
        let paths = self
            .dirs
            .by_path(&file.path)
            .chain(self.dirs.by_name(&file.path))
            .chain([PathBuf::from(&file.path)])
            .chain(cached);
        let vdso = (file.path == VDSO).then(this_machine::vdso).flatten();
        let mut other_build = None;
        let candidates = paths.filter_map(|path| Elf::open(&path)).chain(vdso);
        let found = candidates.inspect(|elf| other_build = Some(elf.path.clone())).find(|elf| elf.has_build_id(id));
        // A debug file alone still gives names, though no unwind tables.
        let renamed = || {
            let paths = self.dirs.by_build_id(id).chain(self.under_build_id(id, &[".debug", "/debug"]));
            paths
                .filter_map(|path| Elf::open(&path))
                .filter(|elf| elf.has_build_id(id))
                .min_by_key(|elf| !elf.has(".text"))
        };
        let fetched = || self.debuginfod.get(id, "executable").or_else(|| self.debuginfod.get(id, "debuginfo"));
        found.or_else(renamed).or_else(fetched).ok_or_else(|| match other_build {
            _ if file.path == VDSO => Lack::OtherKernel,
            Some(path) => Lack::OtherBuild(path.display().to_string()),
            None => Lack::NotFound(file.path.clone()),
        })
    }

    /// The user vouches for what is in a search folder. A file of this machine must have the recorded inode.
    fn without_build_id(&self, file: &FileId) -> Result<Elf, Lack> {
        let open = |path: PathBuf| Elf::open(&path);
        let by_name = || {
            let mut found = self.dirs.by_name(&file.path).filter_map(open);
            let first = found.next()?;
            found.all(|other| other.build_id() == first.build_id()).then_some(first)
        };
        if let Some(elf) = self.dirs.by_path(&file.path).find_map(open).or_else(by_name) {
            return Ok(elf);
        }
        if file.path == VDSO {
            return this_machine::vdso()
                .filter(|_| this_machine::runs_kernel(&self.machine, None))
                .ok_or(Lack::OtherKernel);
        }
        let elf = open(PathBuf::from(&file.path))
            .filter(|elf| elf.path.is_absolute())
            .ok_or_else(|| Lack::NotFound(file.path.clone()))?;
        // A linker removes the old file first, so a rebuilt one often gets the same inode.
        let is_unchanged = |found: std::fs::Metadata| {
            Some(found.ino()) == file.inode
                && self.machine.written.is_none_or(|written| found.modified().is_ok_and(|built| built <= written))
        };
        let is_here = self.machine.host.is_none() || this_machine::has_host_name(&self.machine);
        if is_here && elf.path.metadata().is_ok_and(is_unchanged) {
            Ok(elf)
        } else {
            Err(Lack::Unverified(file.path.clone()))
        }
    }

    fn debug_file(&self, main: &Elf, recorded: &str) -> Option<Elf> {
        let (id, link) = (main.build_id(), main.file()?.gnu_debuglink().ok().flatten());
        let by_id = id.into_iter().flat_map(|id| self.under_build_id(id, &[".debug", "/debug"]));
        let name = link.map(|(name, _)| text_of(name)).unwrap_or_default();
        let folders =
            [main.path.parent(), Path::new(recorded).parent()].into_iter().flatten().filter(|_| link.is_some());
        let beside = folders.flat_map(|folder| {
            [
                folder.to_owned(),
                folder.join(".debug"),
                Path::new(SYSTEM_DEBUG_DIR).join(folder.strip_prefix("/").unwrap_or(folder)),
            ]
        });
        let by_link = beside.map(|folder| folder.join(&*name)).chain(self.dirs.by_name(&name));
        let is_right = |elf: &Elf| match (id, link) {
            (Some(id), _) => elf.has_build_id(id),
            (None, Some((_, checksum))) => {
                let mut crc = flate2::Crc::new();
                crc.update(&elf.bytes);
                crc.sum() == checksum
            }
            (None, None) => false,
        };
        let lacks_names = !main.has(".symtab");
        let adds_something = |elf: &Elf| elf.has(".debug_info") || lacks_names && elf.has(".symtab");
        let anywhere = id.into_iter().flat_map(|id| self.dirs.by_build_id(id));
        let found = by_id
            .chain(by_link)
            .chain(anywhere)
            .filter_map(|path| Elf::open(&path))
            .find(|elf| adds_something(elf) && is_right(elf));
        found.or_else(|| self.debuginfod.get(id.filter(|_| lacks_names)?, "debuginfo"))
    }

    /// `.build-id/ab/cdef…` with each ending, in the search folders, perf's cache and the system's debug folder.
    pub(super) fn under_build_id(&self, id: &[u8], endings: &[&str]) -> Vec<PathBuf> {
        let Some((first, rest)) = id.split_at_checked(1) else { return Vec::new() };
        let roots = self
            .dirs
            .roots
            .iter()
            .cloned()
            .chain(self.dirs.by_path(SYSTEM_DEBUG_DIR))
            .chain(this_machine::perf_cache())
            .chain([SYSTEM_DEBUG_DIR.into()]);
        roots
            .flat_map(|root| {
                endings.iter().map(move |ending| root.join(format!(".build-id/{}/{}{ending}", hex(first), hex(rest))))
            })
            .collect()
    }

    /// A file that a runtime wrote. It has no build id, so this machine's counts only if the recording is from here.
    pub(super) fn runtime_file(&self, recorded: &str) -> Option<Blob> {
        let local = this_machine::has_host_name(&self.machine).then(|| PathBuf::from(recorded));
        self.dirs.by_path(recorded).chain(self.dirs.by_name(recorded)).chain(local).find_map(|path| Blob::map(&path))
    }
}

fn read_kallsyms(path: &Path) -> Result<String> {
    let (mut input, mut bytes, mut diagnostics) = (Input::open(path, &())?, Vec::new(), Diagnostics::default());
    let too_large = input.by_ref().take(MAX_KALLSYMS_BYTES as u64).read_to_end(&mut bytes)? == MAX_KALLSYMS_BYTES;
    if too_large {
        return Err(Fault::too_large(Place::Byte(0), "--kallsyms", MAX_KALLSYMS_BYTES));
    }
    input.finish(&mut diagnostics)?;
    let text = text_of(&bytes).into_owned();
    let cause = diagnostics
        .damage()
        .or_else(|| (!super::kernel::has_addresses(&text)).then(|| "it has no addresses".to_owned()));
    match cause {
        Some(cause) => Err(Fault::Kallsyms { path: path.to_owned(), cause }),
        None => Ok(text),
    }
}

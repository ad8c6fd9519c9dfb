//! The modules of a recording. Each loads its symbols when it is first sampled.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::binary::{Binary, UnwindTables};
use super::demangle::demangle;
use super::jit::{self, Load};
use super::kernel::Kernel;
use super::table::SymbolTable;
use super::{FileId, Finder, Lack, SourceFrame};
use crate::profile::UNKNOWN;

const KERNEL: &str = "[kernel.kallsyms]";

pub(crate) struct Modules {
    all: Vec<Module>,
    by_file: HashMap<FileId, u32>,
    /// From the recording's header, by path.
    build_ids: HashMap<String, Vec<u8>>,
    kernel: Arc<Kernel>,
}

pub(crate) struct Module {
    pub name: String,
    content: Content,
    is_claimed: AtomicBool,
}

enum Content {
    Unmapped,
    File(FileId, OnceLock<Result<Arc<Binary>, Lack>>),
    Kernel(Arc<Kernel>),
    /// With the path of its map.
    Anonymous(String, OnceLock<Option<SymbolTable>>),
    Jitdump(SymbolTable),
}

/// A module's name as perf shows it: the file's, or `[kvm_intel]` for `kvm-intel.ko.xz`.
pub(crate) fn base_name(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    match name.split_once(".ko") {
        Some((module, "" | ".xz" | ".gz" | ".zst")) => format!("[{}]", module.replace('-', "_")),
        _ if name.starts_with(KERNEL) || name.starts_with("vmlinux") => KERNEL.to_owned(),
        _ => name.to_owned(),
    }
}

impl Modules {
    pub const UNKNOWN: u32 = 0;

    pub fn new(build_ids: HashMap<String, Vec<u8>>, recorded_kallsyms: Option<String>) -> Modules {
        let kernel =
            Arc::new(Kernel { build_id: build_ids.get(KERNEL).cloned(), recorded_kallsyms, ..Kernel::default() });
        let mut modules = Modules { all: Vec::new(), by_file: HashMap::default(), build_ids, kernel };
        modules.number(FileId::default(), |_| (UNKNOWN.to_owned(), Content::Unmapped));
        modules
    }

    pub fn get(&self, module: u32) -> &Module {
        &self.all[module as usize]
    }

    fn number(&mut self, file: FileId, make: impl FnOnce(&FileId) -> (String, Content)) -> u32 {
        *self.by_file.entry(file).or_insert_with_key(|file| {
            let (name, content) = make(file);
            self.all.push(Module { name, content, is_claimed: AtomicBool::new(false) });
            self.all.len() as u32 - 1
        })
    }

    pub fn file(&mut self, mut file: FileId) -> u32 {
        file.build_id = file.build_id.or_else(|| self.build_ids.get(&file.path).cloned());
        self.number(file, |file| (base_name(&file.path), Content::File(file.clone(), OnceLock::new())))
    }

    /// The kernel's own mapping is named for a symbol, and has that symbol's address as its offset.
    pub fn in_kernel(&mut self, path: &str, file_offset: u64) -> u32 {
        if let Some(symbol) = path.strip_prefix(KERNEL) {
            self.kernel.landmark.get_or_init(|| (symbol.to_owned(), file_offset));
        }
        let kernel = self.kernel.clone();
        self.number(FileId { path: path.to_owned(), ..FileId::default() }, |_| {
            (base_name(path), Content::Kernel(kernel))
        })
    }

    /// Call this once all mappings are known.
    pub fn prepare_kernel(&self, finder: &Finder<'_>) {
        if self.kernel.landmark.get().is_some() && self.kernel.needs_this_machine(finder) {
            super::read_kallsyms_ahead();
        }
    }

    /// The kernel's landmark, if its symbols were looked for in vain.
    pub fn unnamed_kernel(&self) -> Option<(String, u64)> {
        self.kernel.landmark.get().filter(|_| matches!(self.kernel.table.get(), Some(None))).cloned()
    }

    pub fn anonymous(&mut self, pid: i32) -> u32 {
        let file = FileId { path: format!("/tmp/perf-{pid}.map"), ..FileId::default() };
        self.number(file, |file| (base_name(&file.path), Content::Anonymous(file.path.clone(), OnceLock::new())))
    }

    /// A runtime maps its jitdump only so that the recording names it.
    pub fn read_jitdump(&mut self, path: &str, finder: &Finder<'_>) -> Option<(u32, Vec<Load>)> {
        let name = base_name(path);
        (name.starts_with("jit-") && name.ends_with(".dump")).then_some(())?;
        let (symbols, loads) = jit::read_dump(&finder.runtime_file(path)?)?;
        Some((
            self.number(FileId { path: path.to_owned(), ..FileId::default() }, |_| (name, Content::Jitdump(symbols))),
            loads,
        ))
    }
}

impl Module {
    /// Loads the symbols, unless another thread is at it. It does not wait for this machine's kernel to print its own.
    #[inline]
    pub fn prepare(&self, finder: &Finder<'_>) {
        if !self.is_claimed.load(Ordering::Relaxed) && !self.is_claimed.swap(true, Ordering::Relaxed) {
            if !matches!(&self.content, Content::Kernel(kernel) if kernel.needs_this_machine(finder)) {
                self.symbols(finder);
            }
            if let Some(Ok(binary)) = self.binary(finder).filter(|_| finder.loads_lines_early) {
                binary.debug_info().inspect(|info| info.prepare());
            }
        }
    }

    fn binary(&self, finder: &Finder<'_>) -> Option<Result<&Binary, &Lack>> {
        let Content::File(file, binary) = &self.content else { return None };
        Some(binary.get_or_init(|| finder.binary(file)).as_deref())
    }

    fn symbols(&self, finder: &Finder<'_>) -> Option<&SymbolTable> {
        match &self.content {
            Content::Unmapped => None,
            Content::File(..) => Some(&self.binary(finder)?.ok()?.symbols),
            Content::Kernel(kernel) => kernel.symbols(finder),
            Content::Anonymous(path, symbols) => {
                symbols.get_or_init(|| Some(jit::read_map(&finder.runtime_file(path)?))).as_ref()
            }
            Content::Jitdump(symbols) => Some(symbols),
        }
    }

    pub fn symbol(&self, address: u64, finder: &Finder<'_>) -> Option<usize> {
        let address = self.binary(finder).map_or(Some(address), |binary| binary.ok()?.address_of(address))?;
        self.symbols(finder)?.find(address)
    }

    pub fn symbol_name(&self, symbol: usize, finder: &Finder<'_>) -> String {
        self.symbols(finder).map_or_else(|| UNKNOWN.to_owned(), |symbols| demangle(symbols.name(symbol)))
    }

    /// Gives the source code at each offset, innermost first.
    pub fn lines<'a>(&'a self, finder: &Finder<'_>) -> impl FnMut(u64) -> Vec<SourceFrame> + 'a {
        let binary = self.binary(finder).and_then(Result::ok);
        let mut lines = binary.and_then(|binary| Some(binary.debug_info()?.reader()));
        move |offset| {
            lines
                .as_mut()
                .zip(binary.and_then(|binary| binary.address_of(offset)))
                .map_or_default(|(lines, address)| lines.at(address))
        }
    }

    /// The tables, and the address that they use for an offset.
    pub fn unwind_tables(&self, offset: u64, finder: &Finder<'_>) -> Option<(&UnwindTables, u64)> {
        let binary = self.binary(finder)?.ok()?;
        Some((binary.unwind_tables()?, binary.address_of(offset)?))
    }

    /// Why some addresses in it have no name.
    pub fn lack(&self, finder: &Finder<'_>) -> Lack {
        match (&self.content, self.binary(finder)) {
            (_, Some(Err(lack))) => lack.clone(),
            (_, Some(Ok(binary))) if binary.is_stripped => Lack::Stripped(binary.main.path.display().to_string()),
            (Content::Unmapped, _) => Lack::Unmapped,
            (Content::Anonymous(path, _), _) => Lack::NoJitMap(path.clone()),
            (Content::Kernel(_), _) if self.symbols(finder).is_none() => Lack::NoKallsyms,
            _ => Lack::Uncovered,
        }
    }
}

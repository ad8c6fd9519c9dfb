//! Lets the kallsyms in a trace.dat name the kernel samples of a perf.data, whichever comes first.
//!
//! A copy is used only if it has the kernel at the address that the perf.data recorded, and that
//! address differs from boot to boot.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tracelake_schema::Source;

use crate::input::Input;
use crate::{Options, symbols, trace_dat};

/// From the traces that earlier imports read, if their files are still there.
pub(crate) fn of_earlier_traces(earlier: &[Source], scratch_folder: &Path) -> Vec<Arc<str>> {
    let traces = earlier.iter().filter(|source| source.recording.has_kallsyms);
    traces.filter_map(|source| trace_dat::kallsyms_in(Path::new(&source.path), scratch_folder)).collect()
}

/// The earlier recordings that `kallsyms` can name, with the options that they were imported with.
pub(crate) fn to_read_again<'a>(
    sources: impl Iterator<Item = &'a Source>,
    kallsyms: &[Arc<str>],
) -> Vec<(PathBuf, Source, Options)> {
    let gains = |source: &&Source| {
        let landmark = source.recording.unnamed_kernel.as_ref();
        landmark.is_some_and(|(name, address)| {
            kallsyms.iter().any(|text| symbols::kernel_address(text, name) == Some(*address))
        })
    };
    let is_unchanged = |source: &&Source| {
        let input =
            Some(Path::new(&source.path)).filter(|path| path.is_file()).and_then(|path| Input::open(path, &()).ok());
        input
            .and_then(|input| input.finish(&mut Default::default()).ok())
            .is_some_and(|found| found.hash == source.content_hash)
    };
    let again = |source: &Source| {
        let search_dirs = source.search_dirs.iter().map(PathBuf::from).collect();
        let options =
            Options { search_dirs, host: source.given_host.clone(), offset_ns: source.offset_ns, ..Options::default() };
        (PathBuf::from(&source.path), source.clone(), options)
    };
    sources.filter(gains).filter(is_unchanged).map(again).collect()
}

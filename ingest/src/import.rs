//! One import: each input through its reader, then one commit.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tracelake_schema::{Clock, ResultDir, Source, Transaction};

use crate::closed::{self, Closed};
use crate::discover::{Candidate, candidates};
use crate::error::Result;
use crate::formats::{self, Format};
use crate::input::Input;
use crate::sink::{Sink, TickRate};
use crate::{Error, Fault, Options, Progress, csv, kernel_names, media, perf, trace_dat};

pub struct Outcome {
    pub result: ResultDir,
    pub imported: Vec<Imported>,
    /// Files in a folder that are in no known format.
    pub skipped: Vec<PathBuf>,
    /// Why files that `collect` brought were left out.
    pub unreadable: Vec<Error>,
}

pub struct Imported {
    pub path: PathBuf,
    pub source: i64,
    pub warnings: Vec<String>,
}

/// Imports all the inputs or, on an error, none. `begin` is called once they are found.
pub fn import(
    inputs: &[PathBuf],
    begin: impl FnOnce() -> tracelake_schema::Result<Transaction>,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Outcome, Error> {
    let mut candidates = candidates(inputs)?;
    if candidates.len() > 1 {
        candidates.sort_by_cached_key(|candidate| turn(&candidate.path));
    }
    for path in options.search_dirs.iter().chain(&options.kallsyms) {
        path.metadata().map_err(|cause| Fault::Io(cause).of(path))?;
    }
    let transaction = begin()?;
    let mut importer = Importer {
        earlier: transaction.sources().cloned().collect(),
        transaction,
        progress,
        kallsyms: Vec::new(),
        converted: Vec::new(),
    };
    let (mut imported, mut skipped, mut unreadable, mut explained) = (Vec::new(), Vec::new(), Vec::new(), None);
    for Candidate { path, may_skip, collection } in candidates {
        let collected = collection.map(|collection| collection.options_for(&path, options));
        match importer.read_file(&path, collected.as_ref().unwrap_or(options)) {
            Ok(sources) => imported.extend(sources),
            Err(Fault::Empty | Fault::UnknownFormat) if may_skip => skipped.push(path),
            // A run cannot always be made again, so one bad file must not cost the rest of it.
            Err(fault)
                if collected.is_some() && !options.strict && !matches!(fault, Fault::Store(_) | Fault::Io(_)) =>
            {
                unreadable.push(fault.of(path));
            }
            Err(
                fault @ (Fault::Timeless { .. }
                | Fault::UnmappedCsv { .. }
                | Fault::ClosedFormat { .. }
                | Fault::NeedsPeriod(_)),
            ) if may_skip => {
                explained.get_or_insert(fault.of(&path));
                skipped.push(path);
            }
            Err(fault) => return Err(fault.of(path)),
        }
    }
    if imported.is_empty() {
        let names: Vec<_> = inputs.iter().map(|input| input.display().to_string()).collect();
        return Err(explained.unwrap_or_else(|| Error::NothingToImport(names.join(", "))));
    }
    importer.transaction.mark_host_aliases();
    for (path, before, options) in kernel_names::to_read_again(importer.transaction.sources(), &importer.kallsyms) {
        let input = Input::open(&path, progress).map_err(|fault| fault.of(&path))?;
        importer.read_as(&perf::FORMAT, input, &options, before.host_is_alias).map_err(|fault| fault.of(&path))?;
    }
    Ok(Outcome { result: importer.transaction.commit()?, imported, skipped, unreadable })
}

/// Whether the file is in a format that needs no options.
pub fn is_recording(path: &Path) -> bool {
    path.is_file() && Input::open(path, &()).is_ok_and(|input| formats::recognise(&input.head).is_some())
}

/// Traces go first, so that their kernel symbols are at hand, and VTune's CSV last, since it may need another's tick rate.
fn turn(path: &Path) -> u8 {
    match path.is_file().then(|| Input::open(path, &())) {
        Some(Ok(input)) if (trace_dat::FORMAT.recognises)(&input.head) => 0,
        Some(Ok(input)) if csv::is_vtunes(&input.head) => 2,
        _ => 1,
    }
}

fn tick_rate_of(source: &Source) -> Option<TickRate> {
    let (clock, hz) = source.recording.tick_rate?;
    Some(TickRate { host: source.recording.host.clone().or_else(|| source.given_host.clone()), clock, hz })
}

struct Importer<'a> {
    transaction: Transaction,
    progress: &'a dyn Progress,
    /// The sources of earlier imports whose kallsyms have not been fetched yet.
    earlier: Vec<Source>,
    kallsyms: Vec<Arc<str>>,
    /// The runs in closed formats that are done. One run can have several files.
    converted: Vec<PathBuf>,
}

impl Importer<'_> {
    fn read_file(&mut self, path: &Path, options: &Options) -> Result<Vec<Imported>> {
        let input = Input::open(path, self.progress)?;
        if let Some((closed, run)) = closed::recognise(path, &input.head) {
            return self.read_converted(path, closed, run, options);
        }
        if let Some(fault) = media::timeless::refusal(&input.head) {
            return Err(fault);
        }
        match (formats::recognise(&input.head).or_else(|| csv::mapped(&input.head, options)), input.refusal()) {
            (Some(format), _) => Ok(vec![self.read(format, input, options)?]),
            (None, Fault::UnknownFormat) => Err(csv::suggestion::refusal(&input.head).unwrap_or(Fault::UnknownFormat)),
            (None, fault) => Err(fault),
        }
    }

    fn read_converted(
        &mut self,
        path: &Path,
        closed: &Closed,
        run: PathBuf,
        options: &Options,
    ) -> Result<Vec<Imported>> {
        if self.converted.contains(&run) {
            return Ok(Vec::new());
        }
        let folder = tempfile::tempdir_in(self.transaction.scratch_folder())?;
        let reports = closed.convert(&run, folder.path())?;
        self.converted.push(run);
        let read = |report: &PathBuf| {
            let mut input = Input::open(report, self.progress)?;
            input.origin = Some(path.to_owned());
            self.read(closed.format, input, options)
        };
        reports.iter().map(read).collect()
    }

    fn read(&mut self, format: &Format, input: Input<'_>, options: &Options) -> Result<Imported> {
        if format.name == perf::FORMAT.name {
            self.kallsyms.extend(kernel_names::of_earlier_traces(
                &std::mem::take(&mut self.earlier),
                self.transaction.scratch_folder(),
            ));
        }
        self.read_as(format, input, options, false)
    }

    fn read_as(
        &mut self,
        format: &Format,
        mut input: Input<'_>,
        options: &Options,
        host_is_alias: bool,
    ) -> Result<Imported> {
        let path = input.origin.as_ref().unwrap_or(&input.path).clone();
        let scratch_folder = self.transaction.scratch_folder().to_owned();
        let mut sink = Sink {
            options,
            progress: self.progress,
            scratch_folder: &scratch_folder,
            writer: self.transaction.writer(),
            rows: Default::default(),
            diagnostics: Default::default(),
            recording: Default::default(),
            base_ns: 0,
            span: None,
            kernel_symbols: &mut self.kallsyms,
            tick_rates: self.transaction.sources().filter_map(tick_rate_of).collect(),
        };
        (format.read)(&mut input, &mut sink)?;
        sink.flush()?;
        let fingerprint = input.finish(&mut sink.diagnostics)?;
        match sink.diagnostics.damage() {
            Some(damage) if !sink.writer.has_timed_rows() && sink.span.is_none() => {
                return Err(Fault::NothingWhole(damage));
            }
            Some(damage) if options.strict => return Err(Fault::Strict(damage)),
            _ => {}
        }
        sink.diagnostics.write(&mut sink.rows);
        sink.flush()?;

        let Sink { writer, diagnostics, mut recording, base_ns, span, .. } = sink;
        if recording.clock == Clock::Unknown {
            recording.clock = options.clock.unwrap_or_default();
        }
        let absolute = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone()).display().to_string();
        let source = Source {
            path: absolute(&path),
            format: format.name.to_owned(),
            bytes: fingerprint.bytes,
            content_hash: fingerprint.hash,
            given_host: options.host.clone(),
            host_is_alias,
            offset_ns: options.offset_ns,
            search_dirs: options.search_dirs.iter().map(absolute).collect(),
            recording,
            span,
            ..Source::default()
        };
        Ok(Imported { source: self.transaction.add(source, writer, base_ns)?, path, warnings: diagnostics.warnings() })
    }
}

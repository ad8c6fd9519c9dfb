//! Adds sources to a result, whole or not at all.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::encode::ParquetFile;
use crate::error::At;
use crate::manifest::MANIFEST;
use crate::rewrite::{Stamp, copy_rows};
use crate::rows::{Columns, Row, merge_columns};
use crate::staging::{Staging, beside};
use crate::tables::{SourceRow, Timeline};
use crate::{DataFile, Error, Manifest, Result, ResultDir, Rows, Source, SourceWriter, Span, align, hosts, tables};

/// Dropping it without a commit leaves the result as it was.
pub struct Transaction {
    staging: Staging,
    old: Manifest,
    entries: Vec<Entry>,
    writers_made: u64,
    /// Whether a writer was handed out and not yet added. One that is given up leaves files behind.
    is_writing: bool,
    has_strays: bool,
    pub labels: BTreeMap<String, String>,
    pub recipe: Option<String>,
    /// Without this, the caller must sync the file system. That is far cheaper for many small results.
    pub syncs: bool,
}

/// A source and its files as they stand.
struct Entry {
    source: Source,
    files: Vec<DataFile>,
    /// The stamp that the files carry, with the shift counted from the source's own clock.
    stamp: Stamp,
    is_new: bool,
}

impl Transaction {
    /// Calls `on_wait` if another writer has the result, and then waits for it.
    pub fn begin(result: &Path, on_wait: impl Fn()) -> Result<Transaction> {
        Transaction::after(result, on_wait, |result| Ok(ResultDir::open(result)?.manifest().clone()))
    }

    /// Begins a result that takes the place of the one there, which may be damaged.
    pub fn begin_afresh(result: &Path, on_wait: impl Fn()) -> Result<Transaction> {
        let read = |result: &Path| match Manifest::read(result) {
            Err(Error::Damaged { .. }) => Ok(Manifest::default()),
            found => found?.ok_or_else(|| Error::NoResult(result.to_owned())),
        };
        let mut transaction = Transaction::after(result, on_wait, read)?;
        transaction.entries.clear();
        transaction.labels.clear();
        Ok(transaction)
    }

    fn after(result: &Path, on_wait: impl Fn(), read: impl Fn(&Path) -> Result<Manifest>) -> Result<Transaction> {
        let staging = Staging::begin(result, on_wait)?;
        let old = match read(result) {
            Ok(found) => found,
            Err(Error::NoResult(_)) if is_vacant(result) => Manifest::default(),
            Err(Error::NoResult(path)) => return Err(Error::Occupied(path)),
            Err(error) => return Err(error),
        };
        let entry = |source: &Source| Entry {
            source: source.clone(),
            files: old.files.iter().filter(|file| file.source == Some(source.id)).cloned().collect(),
            stamp: wanted_stamp(source),
            is_new: false,
        };
        Ok(Transaction {
            entries: old.sources.iter().map(entry).collect(),
            labels: old.labels.clone(),
            recipe: None,
            syncs: true,
            staging,
            old,
            writers_made: 0,
            is_writing: false,
            has_strays: false,
        })
    }

    /// Whether a writer has begun on this result and not ended. The next one clears what it left.
    pub fn was_interrupted(result: &Path) -> bool {
        beside(result, "lock").is_some_and(|lock| lock.exists())
    }

    /// A folder on the result's file system, for unnamed temporary files.
    pub fn scratch_folder(&self) -> &Path {
        &self.staging.next
    }

    /// A writer for the next source. Hand it to [`Transaction::add`] before asking for another.
    pub fn writer(&mut self) -> SourceWriter {
        self.has_strays |= std::mem::replace(&mut self.is_writing, true);
        let id = self.entries.iter().map(|entry| entry.source.id.saturating_add(1)).max().unwrap_or(0);
        self.writer_with(Stamp { source: id, ..Stamp::default() })
    }

    fn writer_with(&mut self, stamp: Stamp) -> SourceWriter {
        self.writers_made += 1;
        SourceWriter::new(self.staging.next.clone(), format!("{}-{}", self.generation(), self.writers_made), stamp)
    }

    fn generation(&self) -> u64 {
        self.old.generation.wrapping_add(1)
    }

    /// Adds a source, in place of any with its path and content, and returns its number.
    /// `base_ns` is what its rows lack of its clock: some formats give that only at their end.
    pub fn add(&mut self, mut source: Source, writer: SourceWriter, base_ns: i64) -> Result<i64> {
        let overflow = || Error::TimeOverflow(source.path.clone());
        let stamp =
            Stamp { shift_ns: writer.stamp.shift_ns.checked_sub(base_ns).ok_or_else(overflow)?, ..writer.stamp };
        let (files, span) = writer.finish()?;
        source.span = span.or(source.span).map(|span| span.shifted(base_ns).ok_or_else(overflow)).transpose()?;
        source.id = stamp.source;
        let same = |entry: &Entry| entry.source.path == source.path && entry.source.content_hash == source.content_hash;
        if let Some(index) = self.entries.iter().position(same) {
            let replaced = self.entries.remove(index);
            source.id = replaced.source.id;
            self.discard(&replaced.files)?;
        }
        let id = source.id;
        self.is_writing = false;
        self.entries.push(Entry { source, files, stamp, is_new: true });
        Ok(id)
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.entries.iter().map(|entry| &entry.source)
    }

    /// Call this once the inputs of one command are added: see [`Source::host_is_alias`].
    pub fn mark_host_aliases(&mut self) {
        let imported = self.entries.iter_mut().filter(|entry| entry.is_new).map(|entry| &mut entry.source);
        hosts::mark_aliases(&mut imported.collect::<Vec<_>>());
    }

    pub fn commit(mut self) -> Result<ResultDir> {
        let mut entries = std::mem::take(&mut self.entries);
        entries.sort_by_key(|entry| entry.source.id);

        let mut manifest = Manifest::default();
        manifest.generation = self.generation();
        (manifest.labels, manifest.recipe) = (std::mem::take(&mut self.labels), self.recipe.take());
        manifest.sources = entries.iter().map(|entry| entry.source.clone()).collect();
        let placements = align::align(&manifest.sources)?;
        let mut layouts: BTreeMap<String, Columns> = BTreeMap::new();
        for file in entries.iter().flat_map(|entry| &entry.files) {
            merge_columns(layouts.entry(file.table.clone()).or_default(), &file.layout());
        }
        for ((source, placement), entry) in manifest.sources.iter_mut().zip(placements).zip(entries) {
            source.placement = placement;
            manifest.files.extend(self.bring_in_line(entry, source, &layouts)?);
        }
        self.write_derived_files(&mut manifest)?;
        if self.has_strays || self.is_writing {
            self.staging.keep_only(&manifest.files.iter().map(|file| file.path(&self.staging.next)).collect())?;
        }
        let path = self.staging.next.join(MANIFEST);
        fs::write(&path, manifest.to_json()).at(&path)?;

        let result = &self.staging.result;
        let kept: HashSet<PathBuf> = manifest.files.iter().map(|file| file.path(result)).collect();
        let outdated = self.old.files.iter().map(|file| file.path(result)).filter(|path| !kept.contains(path));
        self.staging.publish(&outdated.chain([result.join(MANIFEST)]).collect(), self.syncs)?;
        ResultDir::open(result)
    }

    /// Rewrites the files whose stamp or columns are not the final ones.
    fn bring_in_line(
        &mut self,
        entry: Entry,
        source: &Source,
        layouts: &BTreeMap<String, Columns>,
    ) -> Result<Vec<DataFile>> {
        let wanted = wanted_stamp(source);
        let fits = |file: &DataFile| entry.stamp == wanted && file.layout() == layouts[&file.table];
        let (mut files, stale): (Vec<_>, Vec<_>) = entry.files.iter().cloned().partition(fits);
        let shift_ns = wanted.shift_ns.checked_sub(entry.stamp.shift_ns);
        let shift_ns = shift_ns.ok_or_else(|| Error::TimeOverflow(source.path.clone()))?;
        let mut writer = self.writer_with(Stamp { shift_ns, ..wanted });
        for file in &stale {
            writer.part_for(&file.table, &layouts[&file.table])?;
            let folder = if entry.is_new { &self.staging.next } else { &self.staging.result };
            copy_rows(&file.path(folder), &file.table, &mut writer)?;
        }
        self.discard(&stale)?;
        files.extend(writer.finish()?.0);
        Ok(files)
    }

    /// Removes those of the files that this transaction wrote.
    fn discard(&self, files: &[DataFile]) -> Result<()> {
        let staged = files.iter().map(|file| file.path(&self.staging.next)).filter(|path| path.exists());
        staged.into_iter().try_for_each(|path| fs::remove_file(&path).at(&path))
    }

    /// `sources`, `timelines`, and an empty file for each table with no rows, so that other engines find it.
    fn write_derived_files(&self, manifest: &mut Manifest) -> Result<()> {
        for table in tables::ALL {
            if manifest.files_of(table.name).next().is_some() {
                continue;
            }
            let name = format!("{}-0.parquet", self.generation());
            let mut file = ParquetFile::create(&self.staging.next, table.name, name, &table.layout())?;
            for source in &manifest.sources {
                let mut rows = Rows::default();
                if table.name == SourceRow::TABLE.name {
                    rows.push(source_row(source, &manifest.sources));
                } else if table.name == Timeline::TABLE.name && source.placement.sets_clock {
                    rows.push(timeline_row(source, &manifest.sources));
                }
                for (_, batch) in rows.take()? {
                    file.append(file.encoder.encode(&[batch], Stamp { shift_ns: 0, ..wanted_stamp(source) })?)?;
                }
            }
            manifest.files.push(file.close()?);
        }
        Ok(())
    }
}

fn is_vacant(path: &Path) -> bool {
    fs::read_dir(path).map_or(path.symlink_metadata().is_err(), |mut entries| entries.next().is_none())
}

fn wanted_stamp(source: &Source) -> Stamp {
    Stamp { source: source.id, timeline: source.placement.timeline, shift_ns: source.placement.shift_ns }
}

fn source_row<'a>(source: &'a Source, all: &'a [Source]) -> SourceRow<'a> {
    let (placement, recording, span) = (&source.placement, &source.recording, source.aligned_span());
    let fineness = |source: &'a Source| {
        (source.recording.resolution_ns, source.recording.recorder, &source.format, source.identity())
    };
    SourceRow {
        path: &source.path,
        format: &source.format,
        host: recording.host.as_deref().or(placement.host.as_deref()),
        rank: recording.rank,
        clock: recording.clock.name(),
        aligned: placement.aligned,
        align_error_ns: placement.error_ns,
        link: &placement.link,
        shift_ns: placement.shift_ns,
        precedence: all.iter().filter(|other| fineness(other) < fineness(source)).count() as i64,
        ts: span.map(|span| span.start),
        dur: span.map(Span::dur),
        bytes: source.bytes as i64,
    }
}

fn timeline_row<'a>(reference: &'a Source, all: &[Source]) -> Timeline<'a> {
    let members = all.iter().filter(|source| source.placement.timeline == reference.placement.timeline);
    let span = members.filter_map(Source::aligned_span).reduce(Span::hull);
    Timeline {
        host: reference.placement.host.as_deref(),
        clock: reference.recording.clock.name(),
        ts: span.map(|span| span.start),
        dur: span.map(Span::dur),
    }
}

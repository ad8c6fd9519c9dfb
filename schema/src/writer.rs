//! Streams one source's rows into Parquet files, encoding row groups on all cores.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use foldhash::HashMap;

use crate::encode::{ParquetFile, RowGroup};
use crate::manifest::is_plain_name;
use crate::rewrite::Stamp;
use crate::rows::{Columns, Row, merge_columns};
use crate::{DataFile, Error, Kind, Result, Rows, Span, tables};

const GROUP_ROWS: usize = 128 * 1024;
const GROUP_BYTES: usize = 8 << 20;
/// For all tables together.
const WAITING_BYTES: usize = 32 << 20;
/// Groups are appended in order. Without these, one that is slow to encode would leave cores idle.
const SPARE_GROUPS: usize = 2;
const MAX_COLUMNS: usize = 1024;

pub struct SourceWriter {
    folder: PathBuf,
    /// Begins the name of each file.
    prefix: String,
    pub(crate) stamp: Stamp,
    parts: Vec<Part>,
    current: HashMap<String, usize>,
    /// In the order of the input, so that the files do not depend on the number of threads.
    encoding: VecDeque<(usize, Receiver<Result<Encoded>>)>,
    waiting_bytes: usize,
    span: Option<Span>,
    has_encoded: bool,
}

/// One file of a table. A table of kernel events begins another when it gains or widens a column.
struct Part {
    table: String,
    columns: Columns,
    file: ParquetFile,
    waiting: Vec<RecordBatch>,
    waiting_rows: usize,
    waiting_bytes: usize,
}

struct Encoded {
    group: RowGroup,
    span: Option<Span>,
}

impl SourceWriter {
    pub(crate) fn new(folder: PathBuf, prefix: String, stamp: Stamp) -> SourceWriter {
        SourceWriter {
            folder,
            prefix,
            stamp,
            parts: Vec::new(),
            current: HashMap::default(),
            encoding: VecDeque::new(),
            waiting_bytes: 0,
            span: None,
            has_encoded: false,
        }
    }

    /// Says early what [`crate::Transaction::add`] will be told. That spares a rewrite of every row, if it is right and in time.
    pub fn foresee_base(&mut self, base_ns: i64) {
        if !self.has_encoded {
            self.stamp.shift_ns = base_ns;
        }
    }

    /// Takes the rows, leaving `rows` empty.
    pub fn write(&mut self, rows: &mut Rows) -> Result<()> {
        rows.take()?.into_iter().try_for_each(|(table, batch)| self.write_batch(table, batch))
    }

    /// Writes rows of `ftrace.EVENT`. Batches may differ in their columns.
    pub fn write_events(&mut self, event: &str, batch: RecordBatch) -> Result<()> {
        self.write_batch(&format!("{}{event}", tables::EVENT_PREFIX), batch)
    }

    pub fn has_timed_rows(&self) -> bool {
        self.parts.iter().any(|part| part.columns.iter().any(|(name, _)| name == "ts"))
    }

    pub(crate) fn write_batch(&mut self, table: &str, batch: RecordBatch) -> Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        let fields = batch.schema_ref().fields().iter();
        let columns = fields.map(|field| (field.name().clone(), Kind::of(field.data_type()))).collect();
        let index = self.part_for(table, &columns)?;
        let (part, bytes) = (&mut self.parts[index], batch.get_array_memory_size());
        part.waiting_rows += batch.num_rows();
        part.waiting_bytes += bytes;
        part.waiting.push(batch);
        self.waiting_bytes += bytes;
        if part.waiting_rows >= GROUP_ROWS || part.waiting_bytes >= GROUP_BYTES {
            self.encode(index)?;
        } else if self.waiting_bytes >= WAITING_BYTES {
            self.encode((0..self.parts.len()).max_by_key(|&index| self.parts[index].waiting_bytes).unwrap_or(index))?;
        }
        Ok(())
    }

    /// The file that rows with these columns go to.
    pub(crate) fn part_for(&mut self, table: &str, columns: &Columns) -> Result<usize> {
        let current = self.current.get(table).copied();
        let mut merged = current.map(|index| self.parts[index].columns.clone()).unwrap_or_default();
        merge_columns(&mut merged, columns);
        match current {
            Some(index) if self.parts[index].columns == merged => return Ok(index),
            Some(index) => self.encode(index)?,
            None => {}
        }
        if merged.len() > MAX_COLUMNS {
            return Err(Error::TooManyColumns { table: table.to_owned(), limit: MAX_COLUMNS });
        }
        assert!(is_plain_name(table), "readers pass plain event names only");
        let index = self.parts.len();
        let file = ParquetFile::create(&self.folder, table, format!("{}-{index}.parquet", self.prefix), &merged)?;
        self.parts.push(Part {
            table: table.to_owned(),
            columns: merged,
            file,
            waiting: Vec::new(),
            waiting_rows: 0,
            waiting_bytes: 0,
        });
        self.current.insert(table.to_owned(), index);
        Ok(index)
    }

    fn encode(&mut self, index: usize) -> Result<()> {
        let part = &mut self.parts[index];
        if part.waiting.is_empty() {
            return Ok(());
        }
        self.waiting_bytes -= std::mem::take(&mut part.waiting_bytes);
        (part.waiting_rows, self.has_encoded) = (0, true);
        let batches = std::mem::take(&mut part.waiting);
        let (encoder, table, stamp) = (part.file.encoder.clone(), part.table.clone(), self.stamp);
        let (sender, receiver) = sync_channel(1);
        let job = move || {
            // Coverage may reach past the rows, and the span is about the rows.
            let timed = batches.iter().filter(|_| table != tables::Coverage::TABLE.name);
            let span = timed.filter_map(span_of).reduce(Span::hull);
            // The receiver is gone only if the import has failed already.
            let _ = sender.send(encoder.encode(&batches, stamp).map(|group| Encoded { group, span }));
        };
        // The one thread of a pool may be this one.
        if rayon::current_num_threads() == 1 {
            job()
        } else {
            rayon::spawn(job)
        }
        self.encoding.push_back((index, receiver));
        self.append_encoded(rayon::current_num_threads() + SPARE_GROUPS)
    }

    /// Appends the row groups that are ready, and waits until at most `limit` are left.
    fn append_encoded(&mut self, limit: usize) -> Result<()> {
        while let Some((index, receiver)) = self.encoding.front() {
            let encoded = match receiver.try_recv() {
                Ok(encoded) => encoded,
                Err(TryRecvError::Empty) if self.encoding.len() <= limit => break,
                Err(_) => receiver.recv().expect("an encoder always answers"),
            }?;
            encoded.span.inspect(|span| span.add_to(&mut self.span));
            self.parts[*index].file.append(encoded.group)?;
            self.encoding.pop_front();
        }
        Ok(())
    }

    /// The files, and the span of the rows as they were given.
    pub(crate) fn finish(mut self) -> Result<(Vec<DataFile>, Option<Span>)> {
        (0..self.parts.len()).try_for_each(|index| self.encode(index))?;
        self.append_encoded(0)?;
        let source = Some(self.stamp.source);
        let files = self.parts.into_iter().map(|part| Ok(DataFile { source, ..part.file.close()? }));
        Ok((files.collect::<Result<_>>()?, self.span))
    }
}

fn span_of(batch: &RecordBatch) -> Option<Span> {
    let numbers = |name| batch.column_by_name(name)?.as_primitive_opt::<Int64Type>();
    let starts = numbers("ts")?.values();
    // A sample's `dur` lies before its `ts`, and an event's is a field like any other.
    let lengths =
        numbers("dur").filter(|_| numbers("period").is_none() && batch.column_by_name("common_comm").is_none());
    let end = match lengths {
        Some(lengths) => starts.iter().zip(lengths.values()).map(|(ts, dur)| ts.saturating_add(*dur)).max(),
        None => starts.iter().copied().max(),
    };
    Some(Span { start: starts.iter().copied().min()?, end: end? })
}

//! `tracelake export`.

mod folded;
mod perfetto;
mod pprof;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use tracelake_queries::{REPORTS, Session, Settings, find_report};

use crate::args::{ExportArgs, ExportFormat};
use crate::block_on;
use crate::error::{Error, Result};
use crate::output::Destination;

pub fn run(args: ExportArgs) -> Result<()> {
    let runs = args.files.open()?;
    let mut out = Destination::open(args.files.output.as_deref(), &runs)?;
    if out.is_terminal && args.format != ExportFormat::Folded {
        return Err(Error::Usage("this format is not for a terminal; give -o FILE".to_owned()));
    }
    let hotspots = find_report("hotspots").unwrap_or(&REPORTS[0]);
    let session = hotspots.session(&runs, args.filters.scope(Settings::default()))?;
    if args.format != ExportFormat::Perfetto && block_on(session.view("_total_weight", None))?.num_rows() == 0 {
        let why = if hotspots.has_data(session.runs()) { "No samples pass the filters." } else { hotspots.to_record };
        return Err(Error::NothingToExport(why));
    }
    match args.format {
        ExportFormat::Perfetto => perfetto::write(&mut out, &session),
        ExportFormat::Pprof => pprof::write(&mut out, &session),
        ExportFormat::Folded => folded::write(&mut out, &session, args.samples),
        ExportFormat::Flamegraph => folded::write_flame_graph(&mut out, &session, args.samples),
    }?;
    out.finish()
}

/// Streams the rows of one of our own queries.
fn each_batch(session: &Session, query: &str, mut take: impl FnMut(&RecordBatch) -> Result<()>) -> Result<()> {
    block_on(async {
        let mut batches = session.query(query).await?;
        while let Some(batch) = batches.try_next().await.map_err(tracelake_queries::Error::from)? {
            take(&batch)?;
        }
        Ok(())
    })
}

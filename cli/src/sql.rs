//! `tracelake sql`.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use futures::{StreamExt, TryStreamExt};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use tracelake_queries::{Rows, Scope, Session};

use crate::args::{SqlArgs, SqlFormat};
use crate::error::{Error, Result};
use crate::output::{Destination, csv, json, table};

/// More than a query may have, so that an endless input is refused for its length.
const MAX_READ_BYTES: u64 = 2 << 20;

pub fn run(args: SqlArgs) -> Result<()> {
    let usage = |message: &str| Err(Error::Usage(message.to_owned()));
    if args.format == SqlFormat::Parquet && args.files.output.is_none() && io::stdout().is_terminal() {
        return usage("Parquet is not for a terminal; give -o FILE");
    }
    let script = match (args.query, &args.file) {
        (Some(query), _) => query,
        (None, Some(path)) if path != Path::new("-") => {
            File::open(path).and_then(read_text).map_err(|cause| Error::File { path: path.clone(), cause })?
        }
        (None, None) if io::stdin().is_terminal() => String::new(),
        (None, _) => read_text(io::stdin()).map_err(|cause| Error::File { path: "-".into(), cause })?,
    };
    let statements = Session::parse(&script)?;
    if statements.is_empty() {
        return usage("give a query, as in: tracelake sql 'SELECT * FROM hotspots LIMIT 5'");
    }
    let result = args.files.open_result()?;
    let mut out = Destination::open(args.files.output.as_deref(), &result)?;
    crate::block_on(async {
        let (session, mut has_written) = (Session::open(&result, Scope::default())?, false);
        for statement in statements {
            let Some(rows) = session.execute(statement).await? else { continue };
            if std::mem::replace(&mut has_written, true) {
                match args.format {
                    SqlFormat::Parquet => return usage("a Parquet file holds the rows of one query"),
                    _ => io::Write::write_all(&mut out, b"\n")?,
                }
            }
            write(rows, args.format, &mut out).await?;
        }
        Ok(())
    })?;
    out.finish()
}

fn read_text(reader: impl Read) -> io::Result<String> {
    io::read_to_string(
        encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(reader.take(MAX_READ_BYTES)),
    )
}

async fn write(rows: Rows, format: SqlFormat, out: &mut Destination) -> Result<()> {
    let schema = rows.schema();
    let mut batches = rows.map_err(|error| Error::Query(error.into())).peekable();
    // A query that fails at once prints nothing, not even a header.
    if let Some(Err(error)) = std::pin::Pin::new(&mut batches).next_if(|first| first.is_err()).await {
        return Err(error);
    }
    match format {
        SqlFormat::Text => {
            let mut table = table::Streaming::new(&schema);
            while let Some(batch) = batches.try_next().await? {
                table.write(out, &batch)?;
            }
            table.finish(out)?;
        }
        SqlFormat::Csv => {
            let mut writer = csv::Writer::new(out, &schema)?;
            while let Some(batch) = batches.try_next().await? {
                writer.write(&batch)?;
            }
        }
        SqlFormat::Json => {
            let mut writer = json::Writer::new(out);
            while let Some(batch) = batches.try_next().await? {
                writer.write(&batch)?;
            }
            writer.finish()?;
            io::Write::write_all(out, b"\n")?;
        }
        SqlFormat::Parquet => {
            let properties = WriterProperties::builder().set_compression(Compression::ZSTD(Default::default())).build();
            let options = parquet::arrow::arrow_writer::ArrowWriterOptions::new()
                .with_properties(properties)
                .with_skip_arrow_metadata(true);
            let mut writer = ArrowWriter::try_new_with_options(out, schema, options)?;
            while let Some(batch) = batches.try_next().await? {
                writer.write(&batch)?;
            }
            writer.close()?;
        }
    }
    Ok(())
}

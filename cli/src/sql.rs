//! `tracelake sql`.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use futures::{StreamExt, TryStreamExt};
use tracelake_queries::{Rows, Scope, Script, Session};

use crate::args::{SqlArgs, SqlFormat};
use crate::error::{At, Error, Result};
use crate::output::{Destination, csv, json, parquet_writer, table};
use crate::shell;

/// More than a query may have, so that an endless input is refused for its length.
const MAX_READ_BYTES: u64 = 2 << 20;

pub fn run(args: SqlArgs) -> Result<()> {
    let usage = |message: &str| Err(Error::Usage(message.to_owned()));
    if args.format == SqlFormat::Parquet && args.files.output.is_none() && io::stdout().is_terminal() {
        return usage("Parquet is not for a terminal; give -o FILE");
    }
    let script = match (args.query, &args.file) {
        (Some(query), _) => query,
        (None, Some(path)) if path != Path::new("-") => read_file(path)?,
        (None, None) if io::stdin().is_terminal() => {
            match args.format != SqlFormat::Parquet && args.files.output.is_none() {
                true => return shell::run(&args.files.open()?, args.format),
                false => String::new(),
            }
        }
        (None, _) => read_text(io::stdin()).at(Path::new("-"))?,
    };
    let statements = Script::parse(&script)?;
    if statements.is_empty() {
        return usage("give a query, as in: tracelake sql 'SELECT * FROM hotspots LIMIT 5'");
    }
    let runs = args.files.open()?;
    let mut out = Destination::open(args.files.output.as_deref(), &runs)?;
    crate::block_on(async {
        let (session, mut has_written) = (Session::open(&runs, Scope::default())?, false);
        for statement in statements {
            let Some(rows) = session.execute(statement).await? else { continue };
            if std::mem::replace(&mut has_written, true) {
                match args.format {
                    SqlFormat::Parquet => return usage("a Parquet file holds the rows of one query"),
                    _ => out.write_all(b"\n")?,
                }
            }
            write(rows, args.format, &mut out).await?;
        }
        Ok(())
    })?;
    out.finish()
}

pub fn read_file(path: &Path) -> Result<String> {
    File::open(path).and_then(read_text).at(path)
}

fn read_text(reader: impl Read) -> io::Result<String> {
    io::read_to_string(
        encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(reader.take(MAX_READ_BYTES)),
    )
}

/// Returns the number of rows.
pub async fn write(rows: Rows, format: SqlFormat, out: &mut (impl Write + Send)) -> Result<usize> {
    let (schema, mut count) = (rows.schema(), 0);
    let mut batches =
        rows.inspect_ok(|batch| count += batch.num_rows()).map_err(|error| Error::Query(error.into())).peekable();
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
            out.write_all(b"\n")?;
        }
        SqlFormat::Parquet => {
            let mut writer = parquet_writer(out, schema)?;
            while let Some(batch) = batches.try_next().await? {
                writer.write(&batch)?;
            }
            writer.close()?;
        }
    }
    drop(batches);
    Ok(count)
}

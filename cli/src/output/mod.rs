//! Where output goes, and its formats. Data goes to standard output, all else to standard error.

mod answer;
pub mod csv;
pub mod figures;
pub mod json;
mod markdown;
pub mod page;
pub mod table;

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use arrow::datatypes::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use tempfile::TempPath;
use tracelake_queries::Runs;

pub use self::answer::{leading_rows, write};
pub use self::json::with_distinct_names;
use crate::error::{Error, Result};

pub fn say(message: &str) {
    let lines: Vec<_> = message.split('\n').map(printable).collect();
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}

/// Text from a trace must not be able to move the cursor or recolour a terminal.
pub fn printable(text: &str) -> String {
    let is_unsafe =
        |letter: char| letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    text.chars()
        .for_each(|letter| if is_unsafe(letter) { shown.extend(letter.escape_default()) } else { shown.push(letter) });
    shown
}

pub fn parquet_writer<W: Write + Send>(out: W, schema: SchemaRef) -> Result<ArrowWriter<W>> {
    let properties = WriterProperties::builder().set_compression(Compression::ZSTD(Default::default())).build();
    let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    Ok(ArrowWriter::try_new_with_options(out, schema, options)?)
}

/// Standard output, or a file that appears only when it is complete.
pub struct Destination {
    writer: BufWriter<Box<dyn Write + Send>>,
    pending: Option<(TempPath, PathBuf)>,
    pub is_terminal: bool,
}

impl Destination {
    pub fn open(path: Option<&Path>, runs: &Runs) -> Result<Destination> {
        let is_terminal = path.is_none() && io::stdout().is_terminal();
        let destination =
            |writer, pending| Destination { writer: BufWriter::with_capacity(1 << 16, writer), pending, is_terminal };
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(destination(Box::new(io::stdout()), None));
        };
        let failed = |cause| Error::File { path: path.to_owned(), cause };
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return Ok(destination(Box::new(File::options().write(true).open(path).map_err(failed)?), None));
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
        let folder = target.parent().unwrap_or(&target).canonicalize().map_err(failed)?;
        if runs.owns(&folder.join(target.file_name().unwrap_or_default())) {
            return Err(Error::Usage(format!(
                "{}: this would change the result; give -o another path",
                path.display()
            )));
        }
        // As for any new file, the umask narrows this.
        let permissions = fs::metadata(&target).map_or(fs::Permissions::from_mode(0o666), |old| old.permissions());
        let (file, temporary) =
            tempfile::Builder::new().permissions(permissions).tempfile_in(folder).map_err(failed)?.into_parts();
        Ok(destination(Box::new(file), Some((temporary, target))))
    }

    pub fn finish(mut self) -> Result<()> {
        self.writer.flush()?;
        let Some((temporary, path)) = self.pending else { return Ok(()) };
        temporary.persist(&path).map_err(|failure| Error::File { path, cause: failure.error })
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

//! An input's bytes: counted, hashed, decompressed, and with their start at hand to tell the format.

use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use encoding_rs_io::DecodeReaderBytesBuilder;
use xxhash_rust::xxh3::Xxh3;

use crate::Progress;
use crate::diagnostics::{Diagnostics, Trouble};
use crate::error::{Fault, Place, Result};

const HEAD_BYTES: u64 = 64 << 10;
const MAX_COMPRESSION_LAYERS: usize = 3;

type Stream<'a> = Box<dyn Read + Send + 'a>;

pub(crate) struct Input<'a> {
    pub path: PathBuf,
    /// The file that it was converted from.
    pub origin: Option<PathBuf>,
    /// The first bytes of the content. Reading starts before them, not after.
    pub head: Vec<u8>,
    /// The file, where its bytes are the content's, so that a reader may go back in it.
    pub plain_file: Option<File>,
    content: Stream<'a>,
    raw: Arc<Mutex<Raw<'a>>>,
}

/// The bytes as stored.
struct Raw<'a> {
    stream: Stream<'a>,
    progress: &'a dyn Progress,
    hash: Xxh3,
    bytes: u64,
    failed: bool,
    /// Where decompression stopped, and why.
    damage: Option<(u64, io::Error)>,
}

pub(crate) struct Fingerprint {
    pub bytes: u64,
    pub hash: String,
}

impl<'a> Input<'a> {
    pub fn open(path: &Path, progress: &'a dyn Progress) -> Result<Input<'a>> {
        let (stream, plain_file): (Stream<'_>, _) = if path == Path::new("-") {
            (Box::new(io::stdin()), None)
        } else {
            let file = File::open(path)?;
            let plain_file = file.metadata()?.is_file().then(|| file.try_clone()).transpose()?;
            (Box::new(file), plain_file)
        };
        progress.begin(path, plain_file.as_ref().map(File::metadata).transpose()?.map(|file| file.len()));
        let raw =
            Arc::new(Mutex::new(Raw { stream, progress, hash: Xxh3::new(), bytes: 0, failed: false, damage: None }));
        let mut input = Input {
            path: path.to_owned(),
            origin: None,
            head: Vec::new(),
            plain_file,
            content: Box::new(Tap(raw.clone())),
            raw,
        };
        input.look_ahead()?;
        for layer in 0.. {
            if layer > MAX_COMPRESSION_LAYERS {
                let (what, limit) = ("the number of layers of compression", MAX_COMPRESSION_LAYERS.to_string());
                return Err(Fault::PastLimit { place: Place::Byte(0), what, limit });
            }
            match input.head[..] {
                [0x1f, 0x8b, ..] => input.decode(|stream| Ok(Box::new(flate2::read::MultiGzDecoder::new(stream))))?,
                // A frame, or the skippable frame with which pzstd begins.
                [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                    input.decode(|stream| Ok(Box::new(zstd::Decoder::new(stream)?)))?;
                }
                _ => break,
            }
        }
        if matches!(input.head[..], [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            input.decode(|stream| Ok(Box::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(stream))))?;
        }
        // Spreadsheets for the Mac can still end lines with a carriage return alone.
        if input.head.contains(&b'\r') && !input.head.iter().any(|byte| matches!(byte, b'\n' | 0)) {
            input.decode(|stream| Ok(Box::new(ReturnsAsNewlines(stream))))?;
        }
        Ok(input)
    }

    /// Makes the content whatever `decoder` makes of it.
    pub fn decode(&mut self, decoder: impl FnOnce(Stream<'a>) -> io::Result<Stream<'a>>) -> Result<()> {
        let stream = decoder(std::mem::replace(&mut self.content, Box::new(io::empty())))?;
        self.content = Box::new(Salvage { stream: Some(stream), raw: self.raw.clone(), bytes: 0 });
        self.plain_file = None;
        self.look_ahead()
    }

    fn look_ahead(&mut self) -> Result<()> {
        self.head.clear();
        self.content.by_ref().take(HEAD_BYTES).read_to_end(&mut self.head)?;
        let rest = std::mem::replace(&mut self.content, Box::new(io::empty()));
        self.content = Box::new(Cursor::new(self.head.clone()).chain(rest));
        Ok(())
    }

    /// Why no reader takes this input.
    pub fn refusal(&self) -> Fault {
        match &lock(&self.raw).damage {
            Some((at, cause)) => Fault::damaged(Place::Byte(*at), format!("cannot decompress: {cause}")),
            None if self.head.trim_ascii().is_empty() => Fault::Empty,
            None => Fault::UnknownFormat,
        }
    }

    /// For `work` that goes to the file itself. Meanwhile another core reads it through, for its fingerprint.
    pub fn while_hashing<T>(&self, work: impl FnOnce() -> T) -> T {
        let rest = Tap(self.raw.clone());
        thread::scope(|scope| {
            // `finish` goes on from any error, and reports it.
            scope.spawn(|| rest.drain());
            work()
        })
    }

    pub fn finish(self, diagnostics: &mut Diagnostics) -> Result<Fingerprint> {
        Tap(self.raw.clone()).drain()?;
        let raw = lock(&self.raw);
        if let Some((at, cause)) = &raw.damage {
            let trouble =
                if cause.kind() == ErrorKind::UnexpectedEof { Trouble::Truncated } else { Trouble::BadRecord };
            diagnostics.note(trouble, Place::Byte(*at), format!("cannot decompress the rest: {cause}"));
        }
        Ok(Fingerprint { bytes: raw.bytes, hash: format!("{:032x}", raw.hash.digest128()) })
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer)
    }
}

fn lock<'a, 'b>(raw: &'a Mutex<Raw<'b>>) -> MutexGuard<'a, Raw<'b>> {
    raw.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

struct Tap<'a>(Arc<Mutex<Raw<'a>>>);

impl Tap<'_> {
    fn drain(self) -> io::Result<u64> {
        io::copy(&mut BufReader::with_capacity(HEAD_BYTES as usize, self), &mut io::sink())
    }
}

impl Read for Tap<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut raw = lock(&self.0);
        let outcome = raw.stream.read(buffer);
        raw.failed = outcome.is_err();
        let length = outcome?;
        raw.hash.update(&buffer[..length]);
        raw.bytes += length as u64;
        raw.progress.advance(length as u64);
        Ok(length)
    }
}

struct ReturnsAsNewlines<'a>(Stream<'a>);

impl Read for ReturnsAsNewlines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        buffer[..length].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(length)
    }
}

/// Ends the stream where it cannot be decoded, so that what came before is kept.
struct Salvage<'a> {
    stream: Option<Stream<'a>>,
    raw: Arc<Mutex<Raw<'a>>>,
    bytes: u64,
}

impl Read for Salvage<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.stream.as_mut().map_or(Ok(0), |stream| stream.read(buffer)) {
            Ok(length) => {
                self.bytes += length as u64;
                Ok(length)
            }
            // A failing disk is not a damaged file.
            Err(cause) if lock(&self.raw).failed => Err(cause),
            Err(cause) => {
                lock(&self.raw).damage.get_or_insert((self.bytes, cause));
                self.stream = None;
                Ok(0)
            }
        }
    }
}

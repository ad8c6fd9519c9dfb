//! The first pass, for one chunk: undoes compression, and sorts packets into ftrace bundles and the rest.

use std::io::Read;

use prost::encoding::encode_varint;

use super::runs::Bundle;
use super::wire::{Fields, Wire};
use crate::chunks::Chunk;
use crate::diagnostics::{Diagnostics, Trouble};
use crate::error::{Fault, Place, Result};

pub(super) const PACKET_KEY: u8 = 0x0a;
/// For the packets of one chunk together.
const MAX_INFLATED_BYTES: usize = 128 << 20;

pub(super) fn after_last_packet(bytes: &[u8]) -> Option<usize> {
    let mut packets = Fields::of(bytes);
    while packets.rest.first() == Some(&PACKET_KEY) && packets.next().is_some() {}
    match packets.rest.first() {
        Some(&PACKET_KEY) | None => Some(bytes.len() - packets.rest.len()).filter(|length| *length > 0),
        Some(_) => Some(bytes.len()),
    }
}

#[derive(Default)]
pub(super) struct Scanned {
    pub bundles: Vec<Bundle>,
    /// The bundles that cannot be read again from the input.
    pub copies: Vec<u8>,
    /// The other packets, framed as in the file.
    pub others: Vec<u8>,
    pub diagnostics: Diagnostics,
    pub is_lost: bool,
    inflated_bytes: usize,
}

impl Scanned {
    pub fn of(chunk: &Chunk, is_plain: bool) -> Result<Scanned> {
        let (mut scanned, mut packets) = (Scanned::default(), Fields::of(&chunk.bytes));
        while let Some(&key) = packets.rest.first() {
            let place = Place::Byte(chunk.offset + (chunk.bytes.len() - packets.rest.len()) as u64);
            match packets.next().filter(|_| key == PACKET_KEY) {
                Some((_, packet)) => scanned.add(packet, Some(chunk), is_plain, place)?,
                None => {
                    let cause = if key == PACKET_KEY {
                        "the last packet is not whole"
                    } else {
                        "no packet begins here, so the rest is left out"
                    };
                    scanned.diagnostics.note(Trouble::Truncated, place, cause);
                    scanned.is_lost = true;
                    break;
                }
            }
        }
        Ok(scanned)
    }

    /// `chunk` is None for a packet inside a compressed one.
    fn add(&mut self, packet: Wire<'_>, chunk: Option<&Chunk>, is_plain: bool, place: Place) -> Result<()> {
        let (mut fields, mut content, mut is_of_guest) = (packet.fields(), None, false);
        for (id, value) in fields.by_ref() {
            match id {
                1 | 50 | 133 => content = Some((id, value.bytes())),
                98 => is_of_guest = value.number() != 0,
                _ => {}
            }
        }
        match content {
            _ if !fields.rest.is_empty() => self.diagnostics.note(Trouble::BadRecord, place, "a packet is damaged"),
            _ if is_of_guest => self.diagnostics.note(Trouble::Unsupported, place, "a packet of another machine"),
            Some((1, bytes)) => {
                let home = chunk.filter(|_| is_plain);
                let in_input =
                    home.map(|chunk| chunk.offset + (bytes.as_ptr().addr() - chunk.bytes.as_ptr().addr()) as u64);
                // The tracing service flags a packet that follows ones which it had to drop. It flags the first of all too.
                let follows_loss = packet.fields().int(42).is_some_and(|dropped| dropped != 0);
                self.bundles.push(Bundle::survey(bytes, in_input, self.copies.len() as u64, follows_loss));
                self.copies.extend_from_slice(if in_input.is_some() { &[] } else { bytes });
            }
            Some(_) if chunk.is_none() => {
                self.diagnostics.note(Trouble::BadRecord, place, "a packet is compressed twice")
            }
            Some((id, bytes)) => self.add_compressed(bytes, id == 133, place)?,
            None => {
                self.others.push(PACKET_KEY);
                encode_varint(packet.bytes().len() as u64, &mut self.others);
                self.others.extend_from_slice(packet.bytes());
            }
        }
        Ok(())
    }

    fn add_compressed(&mut self, bytes: &[u8], is_zstd: bool, place: Place) -> Result<()> {
        let decoder: Box<dyn Read> = match is_zstd {
            true => Box::new(zstd::Decoder::with_buffer(bytes)?),
            false => Box::new(flate2::bufread::ZlibDecoder::new(bytes)),
        };
        let mut inflated = Vec::new();
        let outcome = decoder.take((MAX_INFLATED_BYTES - self.inflated_bytes) as u64).read_to_end(&mut inflated);
        self.inflated_bytes += inflated.len();
        if self.inflated_bytes >= MAX_INFLATED_BYTES {
            return Err(Fault::too_large(place, "a megabyte of packets, decompressed,", MAX_INFLATED_BYTES));
        }
        // Without its checksum, none of it can be trusted.
        match outcome.is_ok() && Fields::of(&inflated).is_whole() {
            true => Fields::of(&inflated).try_for_each(|(_, packet)| self.add(packet, None, false, place))?,
            false => self.diagnostics.note(Trouble::BadRecord, place, "compressed packets are damaged"),
        }
        Ok(())
    }
}

//! The keys round `traceEvents`. Writers put them before it or after it.

use std::io::Read;

use jiter::{Jiter, JiterError, JsonValue, Peek};

use tracelake_schema::time::parse_scaled;

use super::event::Raw;
use crate::chunks::MAX_RECORD_BYTES;
use crate::diagnostics::{Diagnostics, Trouble};
use crate::error::{Fault, Place, Result};
use crate::json::{is_unfinished, member, number, text};

#[derive(Default)]
pub(super) struct Envelope {
    pub is_object: bool,
    pub base_ns: Option<i64>,
    pub host: Option<String>,
    pub rank: Option<i64>,
    /// Number and name.
    pub devices: Vec<(String, String)>,
}

pub(super) struct Opening {
    /// The length of all up to and with the `[` of the events.
    pub bytes: u64,
    /// What was read past that.
    pub events: Vec<u8>,
}

impl Envelope {
    pub fn open(input: &mut impl Read) -> Result<(Envelope, Opening)> {
        let mut bytes = Vec::new();
        loop {
            let wanted = bytes.len().max(64 << 10);
            let at_end = input.take(wanted as u64).read_to_end(&mut bytes)? < wanted;
            let mut envelope = Envelope::default();
            match envelope.read_keys(&bytes) {
                Ok(Some(start)) => {
                    return Ok((envelope, Opening { bytes: start as u64, events: bytes.split_off(start) }));
                }
                Ok(None) => return Err(Fault::UnknownFormat),
                Err(error) if at_end || !is_unfinished(&error) => {
                    return Err(Fault::damaged(
                        Place::Byte(error.index as u64),
                        format!("before the events: {}", error.error_type),
                    ));
                }
                Err(_) if bytes.len() >= MAX_RECORD_BYTES => {
                    return Err(Fault::too_large(Place::Byte(0), "the JSON before the events", MAX_RECORD_BYTES));
                }
                Err(_) => {}
            }
        }
    }

    /// Reads what follows the `]` of the events.
    pub fn close(&mut self, rest: &[u8], place: Place, diagnostics: &mut Diagnostics) {
        if !self.is_object {
            if !rest.trim_ascii().is_empty() {
                diagnostics.note(Trouble::BadRecord, place, "text follows the list of events");
            }
            return;
        }
        match self.read_keys(&[b"{\"\":0", rest].concat()) {
            Ok(None) => {}
            Ok(Some(_)) => diagnostics.note(Trouble::BadRecord, place, "a second list of events follows"),
            Err(error) => {
                let trouble = if is_unfinished(&error) { Trouble::Truncated } else { Trouble::BadRecord };
                diagnostics.note(trouble, place, format!("after the events: {}", error.error_type));
            }
        }
    }

    /// Stops inside the array of events, if there is one, and gives that position.
    fn read_keys(&mut self, bytes: &[u8]) -> Result<Option<usize>, JiterError> {
        let mut json = Jiter::new(bytes).with_allow_inf_nan();
        if json.peek()? == Peek::Array {
            return Ok(Some(json.current_index() + 1));
        }
        self.is_object = true;
        let mut next = json.next_object()?.map(str::to_owned);
        while let Some(key) = next {
            match key.as_str() {
                "traceEvents" if json.peek()? == Peek::Array => return Ok(Some(json.current_index() + 1)),
                "baseTimeNanoseconds" => self.base_ns = parse_scaled(Raw::read(&mut json)?.bytes(), 0),
                "host_name" => self.host = text(&json.next_value()?).filter(|host| !host.is_empty()),
                "distributedInfo" => self.rank = member(&json.next_value()?, "rank").and_then(integer),
                "deviceProperties" => {
                    if let JsonValue::Array(devices) = json.next_value()? {
                        let named = |device| {
                            Some((integer(member(device, "id")?)?.to_string(), text(member(device, "name")?)?))
                        };
                        self.devices = devices.iter().filter_map(named).collect();
                    }
                }
                _ => json.next_skip()?,
            }
            next = json.next_key()?.map(str::to_owned);
        }
        json.finish().map(|()| None)
    }
}

fn integer(value: &JsonValue<'_>) -> Option<i64> {
    number(value).map(|number| number as i64)
}

//! Where each field of a tracepoint's record is, from its `format` description.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;

use crate::bytes::Bytes;
use crate::chunks::text_of;
use crate::kernel::{MARKER_EVENT, is_known};

/// By event id. A kernel has thousands of events and a trace uses few, so each is parsed on first use.
#[derive(Default)]
pub(crate) struct Layouts {
    events: HashMap<u64, Entry>,
    /// The entries' texts, in one piece: for a short trace, an allocation each would be a tenth of the import.
    texts: String,
    /// The kernel's constant strings, by address.
    strings: HashMap<u64, String>,
}

struct Entry {
    /// Where the parts of its [`Description`] are.
    parts: [Range<usize>; 3],
    layout: OnceLock<Layout>,
}

struct Description<'a> {
    system: &'a str,
    name: &'a str,
    text: &'a str,
}

pub(super) struct Layout {
    pub fields: Vec<FieldLayout>,
    /// The letters of `prev_state`, whose bits differ between kernels.
    state_letters: Vec<(u64, String)>,
    /// Each value of `prev_state` that today's kernels give, spelled.
    pub usual_states: Vec<String>,
}

pub(super) struct FieldLayout {
    pub name: String,
    offset: u64,
    pub size: u64,
    pub shape: Shape,
    place: Place,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Signed,
    Unsigned,
    Pointer,
    Text,
    /// Shown in hexadecimal.
    Array,
    Device,
    TaskState,
    /// The address of a format string, then its arguments.
    Printk,
}

#[derive(Clone, Copy)]
enum Place {
    Fixed,
    ToTheEnd,
    /// The field holds a length and an offset, from the record's start or from the field's end.
    Elsewhere {
        is_relative: bool,
    },
}

impl Layouts {
    pub fn add(&mut self, system: &str, description: &[u8]) {
        let text = text_of(description);
        let value = |key: &str| text.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        if let (Some(name), Some(Ok(id))) = (value("name:"), value("ID:").map(str::parse)) {
            let name = if (system, name) == ("ftrace", "print") { MARKER_EVENT } else { name };
            let parts = [system, name, &text].map(|part| {
                self.texts.push_str(part);
                self.texts.len() - part.len()..self.texts.len()
            });
            self.events.insert(id, Entry { parts, layout: OnceLock::new() });
        }
    }

    fn description(&self, entry: &Entry) -> Description<'_> {
        let [system, name, text] = entry.parts.clone().map(|part| &self.texts[part]);
        Description { system, name, text }
    }

    /// Lines of `0xffff… : "text"`.
    pub fn add_strings(&mut self, printk_formats: &str) {
        let entry = |line: &str| {
            let (address, quoted) = line.strip_prefix("0x")?.split_once(" : ")?;
            let text = quoted
                .strip_prefix('"')?
                .strip_suffix('"')?
                .replace("\\n", "\n")
                .replace("\\t", "\t")
                .replace("\\\"", "\"");
            Some((u64::from_str_radix(address, 16).ok()?, text.trim_end().to_owned()))
        };
        self.strings.extend(printk_formats.lines().filter_map(entry));
    }

    #[inline]
    pub(super) fn event(&self, id: u16) -> Option<(&str, &Layout)> {
        let entry = self.events.get(&id.into())?;
        let [_, name, _] = &entry.parts;
        Some((&self.texts[name.clone()], entry.layout.get_or_init(|| Layout::parse(&self.description(entry)))))
    }

    pub(super) fn string_at(&self, address: u64) -> Option<&str> {
        self.strings.get(&address).map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// As perf names it: `sched:sched_switch`.
    pub fn full_name(&self, id: u64) -> Option<String> {
        let Description { system, name, .. } = self.description(self.events.get(&id)?);
        Some(format!("{system}:{name}"))
    }
}

pub(super) fn attribute<T: std::str::FromStr>(line: &str, key: &str) -> Option<T> {
    line.split(';').find_map(|part| part.trim().strip_prefix(key))?.trim().parse().ok()
}

impl Layout {
    fn parse(description: &Description<'_>) -> Layout {
        let fields = description
            .text
            .lines()
            .filter_map(|line| FieldLayout::parse(line, description))
            .filter(|field| !field.name.starts_with("common_") && field.name != "__syscall_nr");
        // The address of the code that wrote a marker is always the same, and text does not show it.
        let mut fields: Vec<_> =
            fields.filter(|field| description.name != MARKER_EVENT || field.name != "ip").collect();
        if description.name == "bprint"
            && let [.., format, _arguments] = &mut fields[..]
        {
            (format.name, format.shape, format.place) = ("message".to_owned(), Shape::Printk, Place::ToTheEnd);
            fields.pop();
        }
        let mut state_letters = Vec::new();
        if description.name == "sched_switch" {
            let flag = |entry: &str| {
                let (bit, letter) = entry.split_once('}')?.0.split_once(',')?;
                let bit = bit
                    .trim()
                    .strip_prefix("0x")
                    .map_or_else(|| bit.trim().parse(), |hex| u64::from_str_radix(hex, 16));
                Some((bit.ok()?, letter.trim().trim_matches('"').to_owned()))
            };
            state_letters = description.text.split('{').skip(1).filter_map(flag).collect();
            let state = fields.iter_mut().find(|field| field.name == "prev_state" && !state_letters.is_empty());
            state.into_iter().for_each(|field| field.shape = Shape::TaskState);
        }
        let mut layout = Layout { fields, state_letters, usual_states: Vec::new() };
        if !layout.state_letters.is_empty() {
            layout.usual_states = (0..=0x100).map(|bits| layout.state(bits)).collect();
        }
        layout
    }

    pub fn state(&self, bits: u64) -> String {
        let mut letters = self.state_letters.iter().filter(|(bit, _)| bits & bit != 0).map(|(_, letter)| letter);
        let mut out = letters.next().map_or("R", |letter| letter).to_owned();
        letters.for_each(|letter| out.extend(["|", letter]));
        // The first bit past the lettered ones marks preemption.
        if bits & !self.state_letters.iter().fold(0, |all, (bit, _)| all | bit) != 0 {
            out.push('+');
        }
        out
    }
}

impl FieldLayout {
    /// `field:char comm[16]; offset:8; size:16; signed:1;`
    fn parse(line: &str, description: &Description<'_>) -> Option<FieldLayout> {
        let declaration = line.trim().strip_prefix("field:")?.split(';').next()?.trim();
        let is_array = declaration.ends_with(']');
        let declaration = if is_array { declaration.rsplit_once('[')?.0.trim_end() } else { declaration };
        let (kind, name) = declaration.split_at(declaration.rfind([' ', '*'])? + 1);
        let (offset, size) = (attribute(line, "offset:")?, attribute(line, "size:")?);
        let place = match size {
            _ if kind.contains("__data_loc") || kind.contains("__rel_loc") => {
                Place::Elsewhere { is_relative: kind.contains("__rel_loc") }
            }
            0 => Place::ToTheEnd,
            _ => Place::Fixed,
        };
        let is_single = !is_array && matches!(place, Place::Fixed) && matches!(size, 1 | 2 | 4 | 8);
        let shape = match is_single {
            false if kind.contains("char") && !kind.contains("unsigned") && !kind.contains('*') => Shape::Text,
            false => Shape::Array,
            // The known events spell theirs without an allocation.
            true if kind.trim() == "dev_t" && !is_known(description.name) => Shape::Device,
            // Text shows every argument of a system call as a number.
            true if kind.contains('*') && description.system != "syscalls" => Shape::Pointer,
            true if attribute(line, "signed:") == Some(1) => Shape::Signed,
            true => Shape::Unsigned,
        };
        Some(FieldLayout { name: name.to_owned(), offset, size, shape, place })
    }

    #[inline]
    pub fn bytes<'a>(&self, record: Bytes<'a>) -> Option<Bytes<'a>> {
        let mut field = record.at(self.offset)?;
        match self.place {
            Place::Fixed => field.take(self.size),
            Place::ToTheEnd => Some(field),
            Place::Elsewhere { is_relative } => {
                let word = u64::from(field.u32()?);
                (if is_relative { field } else { record }).at(word & 0xffff)?.take(word >> 16)
            }
        }
    }
}

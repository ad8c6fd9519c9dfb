//! Binary tracepoint records and the descriptions of them that perf.data and trace.dat both embed.

mod decoder;
mod layout;
mod preamble;
mod printk;

pub(crate) use self::decoder::Decoder;
pub(crate) use self::layout::Layouts;
pub(crate) use self::preamble::{MAGIC, Preamble};

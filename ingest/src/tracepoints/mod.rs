//! Binary tracepoint records and the descriptions of them that perf.data and trace.dat both embed.

mod layout;
mod preamble;
mod printk;

pub(crate) use self::layout::{Decoder, Layouts};
pub(crate) use self::preamble::{MAGIC, Preamble};

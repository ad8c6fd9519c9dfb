//! The program that wrote a trace. The format leaves the clock and the device side to each.

use memchr::memmem;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Writer {
    InterceptLayer,
    Unitrace,
    IttCollector,
    /// The ITT library that `collect` gives to an application.
    Tracelake,
    /// PyTorch's profiler, whose categories no other writer uses, or one that is not known.
    Other,
}

impl Writer {
    pub fn of(head: &[u8]) -> Writer {
        let has = |word: &str| memmem::find(head, word.as_bytes()).is_some();
        match () {
            () if has("\"tracelake_itt\"") => Writer::Tracelake,
            () if has("\"clintercept_start_time\"") => Writer::InterceptLayer,
            () if has("\"HOST<") || has("\"DEVICE<") => Writer::Unitrace,
            () if has("\"ittapi\"") || has("\"taskid\"") && has("\"api\"") => Writer::IttCollector,
            () => Writer::Other,
        }
    }
}

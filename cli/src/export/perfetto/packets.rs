//! The few messages of Perfetto's format that the export writes.

use prost::Message;

pub const SLICE_BEGIN: u32 = 1;
pub const SLICE_END: u32 = 2;
pub const COUNTER: u32 = 4;
pub const STATE_CLEARED: u32 = 1;
pub const NEEDS_STATE: u32 = 2;

#[derive(Message)]
pub struct Packet {
    #[prost(uint64, optional, tag = 8)]
    pub ts: Option<u64>,
    #[prost(uint32, tag = 10)]
    pub sequence: u32,
    #[prost(message, optional, tag = 11)]
    pub event: Option<Event>,
    #[prost(message, optional, boxed, tag = 12)]
    pub interned: Option<Box<Interned>>,
    #[prost(uint32, tag = 13)]
    pub flags: u32,
    #[prost(message, optional, boxed, tag = 60)]
    pub track: Option<Box<Track>>,
    #[prost(message, optional, tag = 66)]
    pub sample: Option<Sample>,
}

#[derive(Message)]
pub struct Event {
    #[prost(uint64, optional, tag = 3)]
    pub category: Option<u64>,
    #[prost(uint32, tag = 9)]
    pub kind: u32,
    #[prost(uint64, optional, tag = 10)]
    pub name: Option<u64>,
    #[prost(uint64, tag = 11)]
    pub track: u64,
    #[prost(double, optional, tag = 44)]
    pub value: Option<f64>,
}

#[derive(Message)]
pub struct Track {
    #[prost(uint64, tag = 1)]
    pub id: u64,
    #[prost(string, optional, tag = 2)]
    pub name: Option<String>,
    #[prost(message, optional, tag = 3)]
    pub process: Option<Process>,
    #[prost(message, optional, tag = 4)]
    pub thread: Option<Thread>,
    #[prost(uint64, optional, tag = 5)]
    pub parent: Option<u64>,
    #[prost(message, optional, tag = 8)]
    pub counter: Option<()>,
}

#[derive(Message)]
pub struct Process {
    #[prost(int32, required, tag = 1)]
    pub pid: i32,
    #[prost(string, optional, tag = 6)]
    pub name: Option<String>,
}

#[derive(Message)]
pub struct Thread {
    #[prost(int32, required, tag = 1)]
    pub pid: i32,
    #[prost(int32, required, tag = 2)]
    pub tid: i32,
    #[prost(string, optional, tag = 5)]
    pub name: Option<String>,
}

#[derive(Message)]
pub struct Sample {
    #[prost(uint32, required, tag = 1)]
    pub cpu: u32,
    #[prost(uint32, required, tag = 2)]
    pub pid: u32,
    #[prost(uint32, required, tag = 3)]
    pub tid: u32,
    #[prost(uint64, tag = 4)]
    pub stack: u64,
}

#[derive(Message)]
pub struct Interned {
    #[prost(message, repeated, tag = 1)]
    pub categories: Vec<Name>,
    #[prost(message, repeated, tag = 2)]
    pub names: Vec<Name>,
    #[prost(message, repeated, tag = 5)]
    pub functions: Vec<Name>,
    #[prost(message, repeated, tag = 6)]
    pub frames: Vec<Frame>,
    #[prost(message, repeated, tag = 7)]
    pub stacks: Vec<Stack>,
    #[prost(message, repeated, tag = 16)]
    pub build_ids: Vec<Name>,
    #[prost(message, repeated, tag = 17)]
    pub paths: Vec<Name>,
    #[prost(message, repeated, tag = 19)]
    pub mappings: Vec<Mapping>,
}

#[derive(Message)]
pub struct Name {
    #[prost(uint64, tag = 1)]
    pub id: u64,
    #[prost(string, required, tag = 2)]
    pub text: String,
}

#[derive(Message)]
pub struct Frame {
    #[prost(uint64, tag = 1)]
    pub id: u64,
    #[prost(uint64, tag = 2)]
    pub function: u64,
    #[prost(uint64, tag = 3)]
    pub mapping: u64,
    #[prost(uint64, tag = 4)]
    pub address: u64,
}

#[derive(Message)]
pub struct Stack {
    #[prost(uint64, tag = 1)]
    pub id: u64,
    /// Outermost first.
    #[prost(uint64, repeated, packed = "false", tag = 2)]
    pub frames: Vec<u64>,
}

#[derive(Message)]
pub struct Mapping {
    #[prost(uint64, tag = 1)]
    pub id: u64,
    #[prost(uint64, tag = 2)]
    pub build_id: u64,
    #[prost(uint64, tag = 7)]
    pub path: u64,
}

//! Writes trace.dat version 6, for what no fixture has. The layout is that of `trace-cmd.dat.v6(5)`.

use super::Packer;

const PAGE: usize = 4096;
/// One event that no kernel has.
const FORMAT: &str = "name: probe\nID: 9\nformat:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;
\tfield:short level;\toffset:8;\tsize:2;\tsigned:1;
\tfield:__data_loc char[] note;\toffset:12;\tsize:4;\tsigned:1;\n";

#[derive(Default)]
pub struct TraceDat {
    pub is_big_endian: bool,
    pub long_size: usize,
    pub kallsyms: String,
    pub options: Vec<(u64, Vec<u8>)>,
}

impl TraceDat {
    /// One CPU with one page, whose events have these times, levels and notes.
    pub fn file(&self, events: &[(u64, i16, &str)]) -> Vec<u8> {
        let mut file = Packer { bytes: Vec::new(), is_big_endian: self.is_big_endian };
        file.raw(b"\x17\x08\x44tracing6\0").put(&[(self.is_big_endian.into(), 1), (8, 1), (PAGE as u64, 4)]);
        let commit = format!("\tfield: local_t commit;\toffset:8;\tsize:{};\tsigned:1;\n", self.long_size);
        file.raw("header_page\0").counted(8, commit).raw("header_event\0").counted(8, "");
        file.put(&[(0, 4), (1, 4)]).raw("test\0").put(&[(1, 4)]).counted(8, FORMAT);
        file.counted(4, &self.kallsyms).counted(4, "").counted(8, "42 prober\n").put(&[(1, 4)]).raw("options  \0");
        for (id, content) in &self.options {
            file.put(&[(*id, 2)]).counted(4, content);
        }
        let offset = (file.bytes.len() + 64).next_multiple_of(PAGE);
        file.put(&[(0, 2)]).raw("flyrecord\0").words(&[offset as u64, PAGE as u64]).pad_to(PAGE);

        let (mut records, mut now) = (file.fresh(), events[0].0);
        let header =
            |kind: u64, delta: u64| (if self.is_big_endian { kind << 27 | delta } else { delta << 5 | kind }, 4);
        for &(ts, level, note) in events {
            let delta = ts - std::mem::replace(&mut now, ts);
            if delta >> 27 > 0 {
                records.put(&[header(30, 0), (delta >> 27, 4)]);
            }
            let mut record = file.fresh();
            record
                .put(&[(9, 2), (0, 2), (42, 4), (level as u64, 2), (0, 2), ((note.len() as u64 + 1) << 16 | 16, 4)])
                .raw(note)
                .raw([0])
                .pad_to(4);
            let (length, delta) = (record.bytes.len() as u64, delta & ((1 << 27) - 1));
            match length {
                ..=112 => records.put(&[header(length / 4, delta)]),
                _ => records.put(&[header(0, delta), (length + 4, 4)]),
            }
            .raw(&record.bytes);
        }
        file.words(&[events[0].0]).counted(self.long_size, &records.bytes).pad_to(PAGE);
        file.bytes
    }
}

//! Names for generated code, from the two kinds of file that runtimes write for perf.

use std::collections::BTreeMap;
use std::ops::Range;

use super::table::{Binding, SymbolTable};
use crate::bytes::Order;
use crate::chunks::{text_of, whole_lines};

/// `perf-PID.map`: lines of `START SIZE NAME`. It has no times, so where an address was reused the last name counts.
pub(super) fn read_map(bytes: &[u8]) -> SymbolTable {
    let text = text_of(bytes);
    let hex = |digits: &str| u64::from_str_radix(digits.trim_start_matches("0x"), 16).ok();
    let entries = whole_lines(&text).filter_map(|line| {
        let (start, rest) = line.split_once(' ')?;
        let (size, name) = rest.split_once(' ')?;
        Some((hex(start)?, (hex(size).filter(|&size| size > 0)?, name)))
    });
    let mut table = SymbolTable::default();
    for (start, (size, name)) in entries.collect::<BTreeMap<_, _>>() {
        table.add(start, size, Binding::Global, name.as_bytes());
    }
    table.sorted()
}

/// Code that appeared at `addresses`. Addresses are reused, so each piece also has an `offset` of its own.
pub(crate) struct Load {
    pub ts: i64,
    pub addresses: Range<u64>,
    pub offset: u64,
}

/// `jit-PID.dump`: the symbols, by offset, and the loads in order of time.
pub(super) fn read_dump(bytes: &[u8]) -> Option<(SymbolTable, Vec<Load>)> {
    const CODE_LOAD: u32 = 0;
    const CODE_MOVE: u32 = 1;
    let order = match bytes.get(..4)? {
        b"DTiJ" => Order::Little,
        b"JiTD" => Order::Big,
        _ => return None,
    };
    let file = order.read(bytes);
    let mut records = file.at(file.at(8)?.u32()?.into())?;
    let (mut table, mut loads, mut offsets, mut next_offset) =
        (SymbolTable::default(), Vec::new(), BTreeMap::new(), 0u64);
    let mut read_record = || {
        let (kind, size, ts) = (records.u32()?, records.u32()?, records.u64()? as i64);
        let body = records.take(u64::from(size).checked_sub(16)?)?;
        if kind != CODE_LOAD && kind != CODE_MOVE {
            return Some(());
        }
        let mut fields = body.at(if kind == CODE_LOAD { 16 } else { 24 })?;
        let (start, length, index) = (fields.u64()?, fields.u64()?.min(u32::MAX.into()), fields.u64()?);
        if kind == CODE_LOAD {
            offsets.insert(index, next_offset);
            table.add(next_offset, length.max(1), Binding::Global, fields.c_string());
            next_offset += length.max(1);
        }
        loads.extend(offsets.get(&index).map(|&offset| Load {
            ts,
            addresses: start..start.saturating_add(length),
            offset,
        }));
        Some(())
    };
    while read_record().is_some() {}
    loads.sort_by_key(|load| load.ts);
    Some((table.sorted(), loads))
}

//! Names the stubs through which a module calls other modules. They have no symbols of their own.

use foldhash::HashMap;
use object::{Architecture, Object, ObjectSymbol, ObjectSymbolTable, RelocationTarget};

use super::elf::Elf;
use super::table::{Binding, SymbolTable};
use crate::bytes::Order;

pub(super) fn add_stubs(elf: &Elf, table: &mut SymbolTable) -> Option<()> {
    let file = elf.file()?;
    let symbols = file.dynamic_symbol_table()?;
    let name_of = |target| match target {
        RelocationTarget::Symbol(index) => symbols.symbol_by_index(index).ok()?.name_bytes().ok(),
        _ => None,
    };
    let slots = elf.section(".got.plt").map(|(_, slots)| slots);
    let tables: Vec<_> = elf.section(".got").map(|(_, slots)| slots).into_iter().chain(slots).collect();
    let relocations = file.dynamic_relocations()?.filter(|(slot, _)| tables.iter().any(|slots| slots.contains(slot)));
    let callees: HashMap<u64, &[u8]> =
        relocations.filter_map(|(slot, relocation)| Some((slot, name_of(relocation.target())?))).collect();

    for name in [".plt", ".plt.sec", ".plt.got"] {
        let Some((code, addresses)) = elf.section(name) else { continue };
        let has_landing_pads = code.starts_with(&[0xf3, 0x0f, 0x1e]);
        let (header, size) = match file.architecture() {
            Architecture::Arm => (20, 12),
            Architecture::Aarch64 => (32, 16),
            _ if name == ".plt.got" && !has_landing_pads => (0, 8),
            _ => (0, 16),
        };
        let stubs = code
            .get(header..)?
            .chunks_exact(size)
            .zip((addresses.start.saturating_add(header as u64)..addresses.end).step_by(size));
        for (stub, address) in stubs {
            let table_base = tables.last().map_or(0, |slots| slots.start);
            let callee = slot_of(file.architecture(), stub, address, table_base).and_then(|slot| callees.get(&slot));
            // A stub for an indirect function names no symbol.
            table.add(address, size as u64, Binding::Global, &[callee.copied().unwrap_or_default(), b"@plt"].concat());
        }
    }
    Some(())
}

/// The entry of the global offset table that a stub jumps through.
fn slot_of(architecture: Architecture, stub: &[u8], address: u64, table_base: u64) -> Option<u64> {
    let word = |at: usize| Order::Little.read(stub.get(at..)?).u32();
    match architecture {
        Architecture::X86_64 | Architecture::I386 => {
            let at = stub.windows(2).position(|code| code == [0xff, 0x25] || code == [0xff, 0xa3])?;
            let base = match stub[at + 1] {
                0xa3 => table_base,
                _ if architecture == Architecture::I386 => 0,
                _ => address.wrapping_add(at as u64 + 6),
            };
            Some(base.wrapping_add_signed((word(at + 2)? as i32).into()))
        }
        // adrp x16, PAGE; ldr x17, [x16, OFFSET]
        Architecture::Aarch64 => {
            let at = [0, 4].into_iter().find(|&at| word(at).is_some_and(|code| code & 0x9f00_001f == 0x9000_0010))?;
            let pages = (((word(at)? >> 5 & 0x7ffff) << 2 | word(at)? >> 29 & 3) << 11) as i32 >> 11;
            Some(
                (address & !0xfff)
                    .wrapping_add_signed(i64::from(pages) << 12)
                    .wrapping_add(u64::from(word(at + 4)? >> 10 & 0xfff) * 8),
            )
        }
        // add ip, pc, #A << 20; add ip, ip, #B << 12; ldr pc, [ip, #C]!
        Architecture::Arm => Some(
            address.wrapping_add(8 + u64::from((word(0)? & 0xff) << 20 | (word(4)? & 0xff) << 12 | word(8)? & 0xfff)),
        ),
        _ => None,
    }
}

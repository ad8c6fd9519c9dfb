//! Completes `trace_printk`'s format strings with the arguments that a `bprint` record holds.

use std::fmt::Write;

use crate::bytes::Bytes;

/// Widths and precisions are left out. Stops where the arguments do.
pub(super) fn format(format: &str, arguments: Bytes<'_>, long_size: usize, out: &mut String) -> Option<()> {
    let (mut rest, mut used) = (format, 0u64);
    // A number is aligned to its size, but to no more than four bytes.
    let number = |used: &mut u64, size: usize| {
        let start = used.next_multiple_of(size.min(4) as u64);
        *used = start + size as u64;
        arguments.at(start)?.unsigned(size)
    };
    while let Some((before, after)) = rest.split_once('%') {
        out.push_str(before);
        let end = after.find(|letter| !"0123456789.-+ #*hlLzZt".contains(letter))?;
        let (modifiers, conversion) = (&after[..end], after[end..].chars().next()?);
        rest = &after[end + conversion.len_utf8()..];
        modifiers.matches('*').try_for_each(|_| number(&mut used, 4).map(drop))?;
        let size = match conversion {
            'c' => 1,
            _ if modifiers.contains("ll") || modifiers.contains('L') => 8,
            _ if conversion == 'p' || modifiers.contains(['l', 'z', 'Z', 't']) => long_size,
            _ => 4 >> modifiers.matches('h').count().min(2),
        };
        match conversion {
            '%' => out.push('%'),
            's' => {
                let text = arguments.at(used)?.c_string();
                used += text.len() as u64 + 1;
                out.push_str(&String::from_utf8_lossy(text));
            }
            'c' => out.push(char::from(number(&mut used, size)? as u8)),
            'd' | 'i' => {
                write!(out, "{}", (number(&mut used, size)? << (64 - 8 * size)) as i64 >> (64 - 8 * size)).ok()?
            }
            'u' => write!(out, "{}", number(&mut used, size)?).ok()?,
            'o' => write!(out, "{:o}", number(&mut used, size)?).ok()?,
            'p' => {
                rest = rest.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric());
                write!(out, "{:#x}", number(&mut used, size)?).ok()?;
            }
            _ => write!(out, "{:x}", number(&mut used, size)?).ok()?,
        }
    }
    out.push_str(rest);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bytes::Order;

    #[test]
    fn numbers_after_a_string_are_aligned() {
        let arguments = [&(-2i32).to_le_bytes()[..], b"ab\0\0", &0x1_0000_0000u64.to_le_bytes()].concat();
        let mut out = String::new();
        format("cpu=%3d name=%s load=%lu 100%%", Order::Little.read(&arguments), 8, &mut out).unwrap();
        assert_eq!(out, "cpu=-2 name=ab load=4294967296 100%");
    }
}

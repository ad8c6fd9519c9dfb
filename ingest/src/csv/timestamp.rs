//! Reads the times and ids in cells, exactly or not at all.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use tracelake_schema::time::parse_scaled;

use super::delimited::Cell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Misread {
    Invalid,
    /// As in `1.23E+15`.
    Rounded,
    /// As in `05/06/2026`.
    DayOrMonthFirst,
}

/// A whole number, also as a data frame writes one (`412.0`) or a spreadsheet groups it (`9,016,000`).
#[inline(always)]
pub(super) fn integer(cell: Cell<'_>) -> Result<i64, Misread> {
    match cell {
        Cell::Integer(value) => Ok(value),
        Cell::Text(text) => spelled_integer(text),
        Cell::Empty => Err(Misread::Invalid),
    }
}

fn spelled_integer(text: &str) -> Result<i64, Misread> {
    if let Ok(value) = text.parse() {
        return Ok(value);
    }
    if let Some((mantissa, exponent)) = text.split_once(['e', 'E']) {
        let value = parse_scaled(text.replace(',', ".").as_bytes(), 0).ok_or(Misread::Invalid)?;
        let decimals = mantissa.split_once(['.', ',']).map_or(0, |(_, decimals)| decimals.len());
        // Spreadsheets keep 15 digits.
        let is_exact = exponent.parse().is_ok_and(|exponent: usize| exponent == decimals && exponent < 15);
        return if is_exact { Ok(value) } else { Err(Misread::Rounded) };
    }
    let mut groups: Vec<&str> = text.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}', '’']).collect();
    groups.pop_if(|last| matches!(*last, "0" | "00"));
    let grouped = groups.len() == 1 || groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3);
    groups.concat().parse().ok().filter(|_| grouped).ok_or(Misread::Invalid)
}

/// Nanoseconds since 1970 of a date and time, which is in UTC unless it has a zone.
pub(super) fn utc(cell: Cell<'_>) -> Result<i64, Misread> {
    let Cell::Text(text) = cell else { return Err(Misread::Invalid) };
    let text = text.trim_end_matches(" UTC");
    let date = text.split([' ', 'T', 't']).next().unwrap_or(text);
    if date.len() == text.len() {
        return Err(Misread::Invalid);
    }
    let parts: Vec<&str> = date.split(['-', '/', '.']).collect();
    let [year, month, day] = parts[..] else { return Err(Misread::Invalid) };
    if year.len() != 4 {
        return Err(Misread::DayOrMonthFirst);
    }
    let time = without_extra_digits(text[date.len() + 1..].trim_start()).replace(' ', "");
    let padding = if time.find(':') == Some(1) { "0" } else { "" };
    let iso = format!("{year}-{month:0>2}-{day:0>2}T{padding}{time}");
    let instant = match time.contains(['Z', 'z', '+', '-']) {
        true => iso.parse::<Timestamp>().ok(),
        false => iso.parse::<DateTime>().and_then(|civil| Offset::UTC.to_timestamp(civil)).ok(),
    };
    instant.and_then(|instant| instant.as_nanosecond().try_into().ok()).ok_or(Misread::Invalid)
}

/// Cuts a fraction of a second to nine digits.
fn without_extra_digits(time: &str) -> String {
    let start = time.find(['.', ',']).map_or(time.len(), |at| at + 1);
    let digits = time[start..].bytes().take_while(u8::is_ascii_digit).count();
    format!("{}{}", &time[..start + digits.min(9)], &time[start + digits..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_instant_gives_the_same_nanosecond() {
        // `date -ud '2026-05-06 09:00:01' +%s` gives 1778058001.
        for text in [
            "2026-05-06 09:00:01.000000001",
            "2026-05-06T09:00:01,0000000019Z",
            "2026/5/6 9:00:01.000000001",
            "2026-05-06 11:00:01.000000001 +02:00",
        ] {
            assert_eq!(utc(Cell::Text(text)), Ok(1_778_058_001_000_000_001), "{text}");
        }
        assert_eq!(utc(Cell::Text("05/06/2026 09:00:01")), Err(Misread::DayOrMonthFirst));
    }

    #[test]
    fn integers_are_exact_or_refused() {
        for text in ["9016000", "9016000.0", "9,016,000", "9.016.000,00"] {
            assert_eq!(integer(Cell::Text(text)), Ok(9_016_000), "{text}");
        }
        assert_eq!(integer(Cell::Text("9,02E+09")), Err(Misread::Rounded));
        assert_eq!(integer(Cell::Text("9016.5")), Err(Misread::Invalid));
    }
}

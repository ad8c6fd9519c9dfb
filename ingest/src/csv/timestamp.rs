//! Reads the times and ids in cells, exactly or not at all.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use super::delimited::Cell;
use super::number;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Misread {
    Invalid,
    /// As in `1.23E+15`.
    Rounded,
    /// As in `05/06/2026`.
    DayOrMonthFirst,
    /// As in `1,234`.
    CommaEitherWay,
}

impl Misread {
    /// What is wrong with the cell and, if it must stop the import, what to do.
    pub(super) fn words(self) -> (&'static str, Option<&'static str>) {
        match self {
            Misread::Invalid => ("is not a time or a number", None),
            Misread::Rounded => {
                ("has lost digits", Some("import the collector's own file, not one that a spreadsheet saved"))
            }
            Misread::DayOrMonthFirst => ("may have the day or the month first", Some("write dates as YYYY-MM-DD")),
            Misread::CommaEitherWay => (
                "may have a decimal comma or a thousands comma",
                Some("save numbers without either, or with semicolons between cells"),
            ),
        }
    }
}

/// A decimal number times 10^`scale`.
pub(super) fn scaled(cell: Cell<'_>, scale: u32) -> Result<i64, Misread> {
    let Cell::Text(text) = cell else { return Err(Misread::Invalid) };
    // An exponent that is above the number of decimals stands for digits that are gone.
    if let Some((mantissa, exponent)) = text.split_once(['e', 'E'])
        && exponent.parse().is_ok_and(|exponent: usize| exponent > mantissa.len().saturating_sub(2))
    {
        return Err(Misread::Rounded);
    }
    number::scaled(text, scale).ok_or(Misread::Invalid)
}

/// A whole number, also as a data frame writes one (`412.0`) or a spreadsheet groups it (`9,016,000`).
#[inline(always)]
pub(super) fn integer(cell: Cell<'_>) -> Result<i64, Misread> {
    match cell {
        Cell::Integer(value) => Ok(value),
        Cell::Text(text) => spelled_integer(text),
        Cell::Empty | Cell::Float(_) => Err(Misread::Invalid),
    }
}

fn spelled_integer(text: &str) -> Result<i64, Misread> {
    if let Ok(value) = text.parse() {
        return Ok(value);
    }
    if let Some((mantissa, exponent)) = text.split_once(['e', 'E']) {
        let value = number::scaled(text, 0).ok_or(Misread::Invalid)?;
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

/// Nanoseconds since 1970 of a date and time, which is in `zone` or UTC unless it has a zone of its own.
#[inline]
pub(super) fn date(cell: Cell<'_>, zone: Option<&TimeZone>) -> Result<i64, Misread> {
    let Cell::Text(text) = cell else { return Err(Misread::Invalid) };
    let instant = match plain_date(text.as_bytes()) {
        Some(civil) => in_zone(civil, zone),
        None => spelled_date(text, zone)?,
    };
    let nanoseconds = |instant: Timestamp| {
        instant.as_second().checked_mul(1_000_000_000)?.checked_add(instant.subsec_nanosecond().into())
    };
    instant.and_then(nanoseconds).ok_or(Misread::Invalid)
}

#[inline]
fn in_zone(civil: DateTime, zone: Option<&TimeZone>) -> Option<Timestamp> {
    zone.map_or_else(|| Offset::UTC.to_timestamp(civil), |zone| zone.to_timestamp(civil)).ok()
}

/// `YYYY-MM-DD hh:mm:ss[.f]`, as nearly every row has it. Reading it in place is ten times as fast as rewriting it.
#[inline]
fn plain_date(text: &[u8]) -> Option<DateTime> {
    let (fixed, fraction) = text.split_first_chunk::<19>()?;
    let [_, _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, _, b' ' | b'T', _, _, b':', _, _, b':', _, _] = fixed else {
        return None;
    };
    let number = |digits: &[u8]| {
        digits.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i32::from(digit - b'0')))
    };
    let two = |at: usize| Some(number(&fixed[at..at + 2])? as i8);
    let nanoseconds = match fraction {
        [] => 0,
        [b'.', digits @ ..] if digits.len() <= 9 => number(digits)? * 10i32.pow(9 - digits.len() as u32),
        _ => return None,
    };
    DateTime::new(number(&fixed[..4])? as i16, two(5)?, two(8)?, two(11)?, two(14)?, two(17)?, nanoseconds).ok()
}

fn spelled_date(text: &str, zone: Option<&TimeZone>) -> Result<Option<Timestamp>, Misread> {
    let in_utc = [" UTC", " GMT", " utc", " gmt"].iter().find_map(|zone| text.strip_suffix(zone));
    let (text, zone) = in_utc.map_or((text, zone), |text| (text, None));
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
    Ok(match time.contains(['Z', 'z', '+', '-']) {
        true => iso.parse::<Timestamp>().ok(),
        false => iso.parse().ok().and_then(|civil| in_zone(civil, zone)),
    })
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
            assert_eq!(date(Cell::Text(text), None), Ok(1_778_058_001_000_000_001), "{text}");
        }
        assert_eq!(date(Cell::Text("05/06/2026 09:00:01"), None), Err(Misread::DayOrMonthFirst));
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

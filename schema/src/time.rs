//! Times as integer nanoseconds. No value passes through a float.

use serde::{Deserialize, Serialize};

pub const SECOND: i64 = 1_000_000_000;

/// Whether a time of an unstated clock must be UTC: no machine has been up for thirty years.
pub fn is_date(ts: i64) -> bool {
    ts > 30 * 365 * 86_400 * SECOND
}

/// From `start` to `end`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: i64,
    pub end: i64,
}

impl Span {
    pub fn at(ts: i64) -> Span {
        Span { start: ts, end: ts }
    }

    pub fn dur(self) -> i64 {
        self.end.saturating_sub(self.start)
    }

    pub fn hull(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// Grows `total` to hold this span.
    pub fn add_to(self, total: &mut Option<Span>) {
        *total = Some(total.map_or(self, |total| total.hull(self)));
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.start <= other.end && other.start <= self.end
    }

    pub fn shifted(self, by: i64) -> Option<Span> {
        Some(Span { start: self.start.checked_add(by)?, end: self.end.checked_add(by)? })
    }
}

/// Reads a decimal number and multiplies it by 10^`scale`, dropping what is left of the fraction.
#[inline]
pub fn parse_scaled(text: &[u8], scale: u32) -> Option<i64> {
    let (negative, text) = match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    };
    let (digits, exponent) = match text.iter().position(|byte| byte | 0x20 == b'e') {
        Some(at) => (&text[..at], str::from_utf8(&text[at + 1..]).ok()?.parse::<i16>().ok()?),
        None => (text, 0),
    };
    let (whole, fraction) = match digits.iter().position(|&byte| byte == b'.') {
        Some(at) => (&digits[..at], &digits[at + 1..]),
        None => (digits, &[][..]),
    };
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut wanted = whole.len() as i64 + i64::from(scale) + i64::from(exponent);
    let mut value = 0i64;
    for part in [whole, fraction] {
        for byte in part {
            let digit = byte.wrapping_sub(b'0');
            if digit > 9 {
                return None;
            }
            if wanted > 0 {
                value = value.checked_mul(10)?.checked_add(i64::from(digit))?;
                wanted -= 1;
            }
        }
    }
    if wanted > 0 && value != 0 {
        value = value.checked_mul(10i64.checked_pow(u32::try_from(wanted).ok()?)?)?;
    }
    Some(if negative { -value } else { value })
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a duration; write a number and one of ns, us, ms, s, min or h, as in 1.5s")]
pub struct BadDuration(String);

/// Reads `1.5s`, `-20 ms` and the like. A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<i64, BadDuration> {
    let lower = text.trim().to_lowercase();
    let number = lower.trim_end_matches(char::is_alphabetic);
    let unit = match &lower[number.len()..] {
        "ns" => Some((0, 1)),
        "us" | "µs" | "μs" => Some((3, 1)),
        "ms" => Some((6, 1)),
        "" | "s" | "sec" => Some((9, 1)),
        "m" | "min" => Some((9, 60)),
        "h" => Some((9, 3600)),
        _ => None,
    };
    unit.and_then(|(scale, times)| parse_scaled(number.trim().as_bytes(), scale)?.checked_mul(times))
        .ok_or_else(|| BadDuration(text.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_digits_that_a_float_would_lose() {
        assert_eq!(parse_scaled(b"1798880848320038.732", 3), Some(1_798_880_848_320_038_732));
        assert_eq!(parse_scaled(b"1.5e-3", 9), Some(1_500_000));
        assert_eq!(parse_scaled(b"0.0000000019", 9), Some(1));
        for bad in ["", ".", "1.2.3", "1e", "x", "9223372036854775808", "1e30"] {
            assert_eq!(parse_scaled(bad.as_bytes(), 0), None, "{bad}");
        }
    }

    #[test]
    fn any_nanosecond_count_survives_being_written_as_seconds() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let ns = random.i64(0..) >> random.u32(0..63);
            let text = format!("{}.{:09}", ns / SECOND, ns % SECOND);
            assert_eq!(parse_duration(&text).unwrap(), ns);
            assert_eq!(parse_duration(&format!("-{text} S")).unwrap(), -ns);
        }
    }

    #[test]
    fn durations_have_units() {
        assert_eq!(parse_duration("-10.9ms").unwrap(), -10_900_000);
        assert_eq!(parse_duration("50µs").unwrap(), 50_000);
        assert_eq!(parse_duration("1.5min").unwrap(), 90 * SECOND);
        assert!(parse_duration("3 weeks").is_err());
    }
}

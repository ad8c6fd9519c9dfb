//! Reads a counter's value as people and tools spell it.

use tracelake_schema::time::parse_scaled;

use super::timestamp::Misread;

/// A number whose decimal mark is a point or a comma. It may have groups only where they cannot be taken for anything else.
pub(crate) fn decimal(text: &str) -> Option<f64> {
    let is_grouped = || text.contains(',') && text.contains('.') || text.contains(['\u{a0}', '\u{202f}']);
    match text.parse().or_else(|_| text.replace(',', ".").parse::<f64>()) {
        Ok(value) => Some(value).filter(|value| value.is_finite()),
        Err(_) => is_grouped().then(|| read(text, None, b';').ok()?)?,
    }
}

/// The same, exactly, times 10^`scale`.
pub(crate) fn scaled(text: &str, scale: u32) -> Option<i64> {
    parse_scaled(text.as_bytes(), scale).or_else(|| parse_scaled(text.replace(',', ".").as_bytes(), scale))
}

/// None where there is no reading. The cell may repeat the column's unit.
pub(crate) fn read(text: &str, unit: Option<&str>, separator: u8) -> Result<Option<f64>, Misread> {
    let without = |unit: &str| {
        let (number, ending) = text.split_at_checked(text.len().checked_sub(unit.len())?)?;
        ending.eq_ignore_ascii_case(unit).then_some(number)
    };
    let text = unit.and_then(without).unwrap_or(text).trim_end_matches('%').trim();
    let is_missing =
        text.starts_with('[') || ["", "-", "n/a", "na", "nan", "null"].contains(&text.to_lowercase().as_str());
    if is_missing {
        return Ok(None);
    }
    let digits = text.replace([' ', '\'', '\u{a0}', '\u{202f}', '’'], "");
    let (commas, points) = (digits.matches(',').count(), digits.matches('.').count());
    let plain = match digits.rsplit_once(',') {
        None if points > 1 => ungrouped(&digits, '.')?,
        None => digits,
        Some((_, after)) if commas > 1 || after.contains('.') => ungrouped(&digits, ',')?,
        // Semicolons separate cells exactly where the comma is the decimal mark.
        Some((before, after))
            if separator != b';'
                && points == 0
                && after.len() == 3
                && (1..=3).contains(&before.trim_start_matches(['-', '0']).len()) =>
        {
            return Err(Misread::CommaEitherWay);
        }
        Some((before, after)) => format!("{}.{after}", ungrouped(before, '.')?),
    };
    plain.parse().ok().filter(|value: &f64| value.is_finite()).map(Some).ok_or(Misread::Invalid)
}

fn ungrouped(digits: &str, mark: char) -> Result<String, Misread> {
    let is_grouped =
        digits.split(mark).skip(1).all(|group| group.split('.').next().is_some_and(|group| group.len() == 3));
    is_grouped.then(|| digits.replace(mark, "")).ok_or(Misread::Invalid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_the_number_or_says_that_it_is_ambiguous() {
        for text in ["1234.5", "1234,5", "1.234,5", "1,234.5", "1 234,50 W", "1.2345E+03"] {
            assert_eq!(read(text, Some("W"), b'\t'), Ok(Some(1234.5)), "{text}");
        }
        assert_eq!(read("1,234", None, b';'), Ok(Some(1.234)));
        assert_eq!(read("0,234", None, b','), Ok(Some(0.234)));
        assert_eq!(read("1,234", None, b','), Err(Misread::CommaEitherWay));
        assert_eq!(read("[N/A]", None, b','), Ok(None));
        assert_eq!(read("535.104.05", None, b','), Err(Misread::Invalid));
    }
}

//! Small helpers over parsed JSON.

use jiter::{JiterError, JiterErrorType, JsonErrorType, JsonValue};

pub(crate) fn members<'a, 'j>(object: &'a JsonValue<'j>) -> impl Iterator<Item = (&'a str, &'a JsonValue<'j>)> {
    let members = if let JsonValue::Object(members) = object { &members[..] } else { &[] };
    members.iter().map(|(key, value)| (key.as_ref(), value))
}

pub(crate) fn member<'a, 'j>(object: &'a JsonValue<'j>, name: &str) -> Option<&'a JsonValue<'j>> {
    members(object).find(|(key, _)| *key == name).map(|(_, value)| value)
}

/// Writers put numbers in quotes.
pub(crate) fn number(value: &JsonValue<'_>) -> Option<f64> {
    let number = match value {
        JsonValue::Int(number) => *number as f64,
        JsonValue::Float(number) => *number,
        JsonValue::Str(digits) => digits.parse().ok()?,
        _ => return None,
    };
    number.is_finite().then_some(number)
}

pub(crate) fn text(value: &JsonValue<'_>) -> Option<String> {
    if let JsonValue::Str(text) = value { Some(text.to_string()) } else { None }
}

/// The bytes ran out, but were sound up to there.
pub(crate) fn is_unfinished(error: &JiterError) -> bool {
    use JsonErrorType::{EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue};
    matches!(
        error.error_type,
        JiterErrorType::JsonError(
            EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue
        )
    )
}

//! Protobuf messages, field by field.

use prost::encoding::encode_varint;

pub fn number(id: u64, value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    [id << 3, value].into_iter().for_each(|part| encode_varint(part, &mut bytes));
    bytes
}

pub fn bytes(id: u64, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = Vec::new();
    [id << 3 | 2, content.as_ref().len() as u64].into_iter().for_each(|part| encode_varint(part, &mut bytes));
    [&bytes, content.as_ref()].concat()
}

pub fn message(id: u64, fields: &[Vec<u8>]) -> Vec<u8> {
    bytes(id, fields.concat())
}

/// A message whose fields from 1 on are these numbers.
pub fn numbers(id: u64, values: &[u64]) -> Vec<u8> {
    message(id, &(1..).zip(values).map(|(id, value)| number(id, *value)).collect::<Vec<_>>())
}

pub fn packed(id: u64, values: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let mut content = Vec::new();
    values.into_iter().for_each(|value| encode_varint(value, &mut content));
    bytes(id, content)
}

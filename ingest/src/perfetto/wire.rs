//! Walks the fields of a protobuf message without copying it. Most fields of a trace are never looked into.

use std::borrow::Cow;

use prost::encoding::decode_varint;

use crate::chunks::text_of;

#[derive(Clone, Copy)]
pub(super) enum Wire<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

impl<'a> Wire<'a> {
    pub fn number(self) -> u64 {
        if let Wire::Number(number) = self { number } else { 0 }
    }

    pub fn bytes(self) -> &'a [u8] {
        if let Wire::Bytes(bytes) = self { bytes } else { &[] }
    }

    pub fn text(self) -> Cow<'a, str> {
        text_of(self.bytes())
    }

    pub fn fields(self) -> Fields<'a> {
        Fields::of(self.bytes())
    }

    /// The values of a repeated field, packed or not.
    pub fn numbers(self) -> impl Iterator<Item = u64> + 'a {
        let (mut rest, mut single) = (self.bytes(), if let Wire::Number(number) = self { Some(number) } else { None });
        std::iter::from_fn(move || single.take().or_else(|| varint(&mut rest)))
    }
}

#[inline(always)]
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    match **bytes {
        [] => None,
        // Most are keys, and prost's function is too large to be inlined.
        [byte @ ..0x80, ref rest @ ..] => {
            *bytes = rest;
            Some(byte.into())
        }
        _ => decode_varint(bytes).ok(),
    }
}

/// Ends early at a field that is not whole, which is then still in `rest`.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub rest: &'a [u8],
}

impl<'a> Fields<'a> {
    pub fn of(message: &'a [u8]) -> Fields<'a> {
        Fields { rest: message }
    }

    pub fn get(mut self, id: u32) -> Option<Wire<'a>> {
        self.find_map(|(own, value)| (own == id).then_some(value))
    }

    pub fn all(self, id: u32) -> impl Iterator<Item = Wire<'a>> {
        self.filter_map(move |(own, value)| (own == id).then_some(value))
    }

    pub fn int(self, id: u32) -> Option<i64> {
        self.get(id).map(|value| value.number() as i64)
    }

    pub fn text(self, id: u32) -> Option<Cow<'a, str>> {
        self.get(id).map(Wire::text)
    }

    pub fn message(self, id: u32) -> Fields<'a> {
        Fields::of(self.get(id).map_or(&[], Wire::bytes))
    }

    pub fn is_whole(mut self) -> bool {
        self.by_ref().for_each(drop);
        self.rest.is_empty()
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (u32, Wire<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let mut rest = self.rest;
        let key = u32::try_from(varint(&mut rest)?).ok().filter(|key| *key >= 8)?;
        let value = match key & 7 {
            0 => Wire::Number(varint(&mut rest)?),
            1 => Wire::Number(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)),
            2 => {
                let length = usize::try_from(varint(&mut rest)?).ok()?;
                Wire::Bytes(rest.split_off(..length)?)
            }
            5 => Wire::Number(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?).into()),
            _ => return None,
        };
        self.rest = rest;
        Some((key >> 3, value))
    }
}

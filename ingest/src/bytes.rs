//! Reads binary records of either byte order. Running past the end gives None, never a panic.

use std::borrow::Cow;

use crate::chunks::text_of;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Order {
    #[default]
    Little,
    Big,
}

#[derive(Clone, Copy)]
pub(crate) struct Bytes<'a> {
    pub rest: &'a [u8],
    pub order: Order,
}

macro_rules! numbers {
    ($($type:ident),+) => {$(
        #[inline]
        pub fn $type(&mut self) -> Option<$type> {
            let (bytes, rest) = self.rest.split_first_chunk()?;
            self.rest = rest;
            Some(if self.order == Order::Little { $type::from_le_bytes(*bytes) } else { $type::from_be_bytes(*bytes) })
        }
    )+};
}

impl Order {
    #[inline]
    pub fn read(self, rest: &[u8]) -> Bytes<'_> {
        Bytes { rest, order: self }
    }
}

impl<'a> Bytes<'a> {
    numbers!(u8, u16, u32, i32, u64);

    #[inline]
    pub fn take(&mut self, length: u64) -> Option<Bytes<'a>> {
        let (taken, rest) = self.rest.split_at_checked(length.try_into().ok()?)?;
        self.rest = rest;
        Some(self.order.read(taken))
    }

    /// `count` items of `size` bytes.
    #[inline]
    pub fn take_items(&mut self, count: u64, size: u64) -> Option<Bytes<'a>> {
        self.take(count.checked_mul(size)?)
    }

    /// The bytes from `offset` on.
    #[inline]
    pub fn at(mut self, offset: u64) -> Option<Bytes<'a>> {
        self.take(offset).map(|_| self)
    }

    /// An unsigned number of 1, 2, 4 or 8 bytes.
    #[inline]
    pub fn unsigned(&mut self, size: usize) -> Option<u64> {
        match size {
            1 => self.u8().map(u64::from),
            2 => self.u16().map(u64::from),
            4 => self.u32().map(u64::from),
            8 => self.u64(),
            _ => None,
        }
    }

    #[inline]
    pub fn signed(&mut self, size: usize) -> Option<i64> {
        let bits = self.unsigned(size)?;
        let spare = 64 - 8 * size;
        Some((bits << spare) as i64 >> spare)
    }

    /// Bytes preceded by their length, which has `size` bytes.
    pub fn counted(&mut self, size: usize) -> Option<Bytes<'a>> {
        let length = self.unsigned(size)?;
        self.take(length)
    }

    /// Up to a NUL, which is passed too, or to the end.
    #[inline]
    pub fn c_string(&mut self) -> &'a [u8] {
        // Thread names are shorter than it takes `memchr` to get going.
        let end = match self.rest.len() {
            ..=16 => self.rest.iter().position(|&byte| byte == 0),
            _ => memchr::memchr(0, self.rest),
        };
        let end = end.unwrap_or(self.rest.len());
        let text = &self.rest[..end];
        self.rest = self.rest.get(end + 1..).unwrap_or_default();
        text
    }

    #[inline]
    pub fn text(&mut self) -> Cow<'a, str> {
        text_of(self.c_string())
    }

    #[inline]
    pub fn u64s(mut self) -> impl Iterator<Item = u64> {
        std::iter::from_fn(move || self.u64())
    }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

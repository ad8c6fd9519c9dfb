//! Turns a tracepoint's record into an event.

use std::borrow::Cow;

use tracelake_schema::Value;

use super::layout::{FieldLayout, Layout, Layouts, Shape};
use crate::bytes::{Bytes, hex};
use crate::kernel::{Batch, Context, Device, Event, Field, Malformed, is_in_interrupt};

/// For the records of one block.
pub(crate) struct Decoder<'a> {
    layouts: &'a Layouts,
    fields: Vec<Field<'a>>,
}

/// Text that is in neither the record nor its description.
struct Made(String);

impl<'a> Decoder<'a> {
    pub fn new(layouts: &'a Layouts) -> Decoder<'a> {
        Decoder { layouts, fields: Vec::new() }
    }

    /// A record begins with its event's id (16 bits), flags, preemption count and thread (32 bits).
    #[inline]
    pub fn push(
        &mut self,
        record: Bytes<'a>,
        mut context: Context,
        comm: Option<&str>,
        batch: &mut Batch,
    ) -> Result<(), Malformed> {
        let mut header = record;
        let (name, layout) = header.u16().and_then(|id| self.layouts.event(id)).ok_or(Malformed::Undescribed)?;
        context.in_interrupt = header.u8().is_some_and(is_in_interrupt);
        self.fields.clear();
        let mut made = Vec::new();
        for field in &layout.fields {
            let value =
                field.bytes(record).and_then(|bytes| self.value(field, layout, bytes)).ok_or(Malformed::Fields)?;
            let value = value.unwrap_or_else(|Made(text)| {
                made.push((self.fields.len(), text));
                Value::Null
            });
            self.fields.push((&field.name, value));
        }
        if made.is_empty() {
            return batch.push(&Event { context, comm, name, fields: &self.fields });
        }
        let mut fields = self.fields.clone();
        made.iter().for_each(|(at, text)| fields[*at].1 = Value::Text(text));
        batch.push(&Event { context, comm, name, fields: &fields })
    }

    #[inline(always)]
    fn value(&self, field: &FieldLayout, layout: &'a Layout, mut bytes: Bytes<'a>) -> Option<Result<Value<'a>, Made>> {
        let size = field.size as usize;
        let text = match field.shape {
            Shape::Unsigned => return Some(Ok(Value::Int(bytes.unsigned(size)? as i64))),
            Shape::Signed => return Some(Ok(Value::Int(bytes.signed(size)?))),
            Shape::Text => bytes.text(),
            Shape::Device => Device(bytes.unsigned(size)? as u32).to_string().into(),
            Shape::TaskState => {
                let bits = bytes.unsigned(size)?;
                layout.usual_states.get(bits as usize).map_or_else(|| layout.state(bits).into(), Cow::from)
            }
            Shape::Pointer => {
                let address = bytes.unsigned(size)?;
                self.layouts.string_at(address).map_or_else(|| format!("{address:#x}").into(), Cow::from)
            }
            Shape::Printk => {
                let (format, mut message) = (self.layouts.string_at(bytes.unsigned(size)?), String::new());
                super::printk::format(format.unwrap_or("[unknown format]"), bytes, size, &mut message);
                message.into()
            }
            Shape::Array => hex(bytes.rest).into(),
        };
        Some(match text {
            Cow::Borrowed(text) => Ok(Value::Text(text)),
            Cow::Owned(text) => Err(Made(text)),
        })
    }
}

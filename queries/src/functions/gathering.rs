//! Aggregates that gather intervals.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, BooleanArray};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility,
};

use super::integers;
use super::lists::{self, ListsBuilder};
use super::spans::{self, Span, set_type};

const DEPTH_FIELDS: [&str; 2] = ["depth", "dur"];

pub(super) fn all() -> Vec<AggregateUDF> {
    let function = |name, inputs, outcome| {
        SpanAggregate { name, signature: Signature::exact(inputs, Volatility::Immutable), outcome }.into()
    };
    vec![
        function("span_set", vec![DataType::Int64; 2], Outcome::Union),
        function("span_merge", vec![set_type()], Outcome::Union),
        function("span_depths", vec![set_type()], Outcome::Depths),
    ]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Outcome {
    Union,
    Depths,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct SpanAggregate {
    name: &'static str,
    signature: Signature,
    outcome: Outcome,
}

impl AggregateUDFImpl for SpanAggregate {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(if self.outcome == Outcome::Union { set_type() } else { lists::list_type(&DEPTH_FIELDS) })
    }

    fn state_fields(&self, arguments: StateFieldsArgs<'_>) -> Result<Vec<FieldRef>> {
        Ok(vec![Arc::new(Field::new(format!("{}[spans]", arguments.name), set_type(), true))])
    }

    fn accumulator(&self, _: AccumulatorArgs<'_>) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(OneGroup(Groups::new(self.outcome, 1))))
    }

    fn groups_accumulator_supported(&self, arguments: AccumulatorArgs<'_>) -> bool {
        !arguments.is_distinct
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs<'_>) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(Groups::new(self.outcome, 0)))
    }
}

#[derive(Clone, Debug)]
struct Groups {
    outcome: Outcome,
    spans: Vec<Vec<Span>>,
    held: usize,
}

impl Groups {
    fn new(outcome: Outcome, groups: usize) -> Groups {
        Groups { outcome, spans: vec![Vec::new(); groups], held: 0 }
    }

    #[inline]
    fn add(&mut self, group: usize, (start, end): Span) {
        match self.spans[group].last_mut() {
            // Most rows come in order, so this keeps a union small while it grows.
            Some(last) if self.outcome == Outcome::Union && (last.0..=last.1).contains(&start) => {
                last.1 = last.1.max(end)
            }
            _ => {
                self.spans[group].push((start, end));
                self.held += 1;
            }
        }
    }

    fn take(&mut self, emit_to: EmitTo) -> impl Iterator<Item = Vec<Span>> + use<> {
        let (taken, outcome) = (emit_to.take_needed(&mut self.spans), self.outcome);
        self.held -= taken.iter().map(Vec::len).sum::<usize>();
        taken.into_iter().map(move |spans| if outcome == Outcome::Union { spans::normalise(spans, 0) } else { spans })
    }
}

impl GroupsAccumulator for Groups {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        group_count: usize,
    ) -> Result<()> {
        self.spans.resize(group_count, Vec::new());
        let rows = groups
            .iter()
            .copied()
            .enumerate()
            .filter(|&(row, _)| filter.is_none_or(|filter| filter.is_valid(row) && filter.value(row)));
        if let [ts, dur] = values {
            let (ts, dur) = (integers(ts), integers(dur));
            rows.filter(|&(row, _)| ts.is_valid(row) && dur.is_valid(row))
                .for_each(|(row, group)| self.add(group, spans::span(ts.value(row), dur.value(row))));
        } else {
            rows.for_each(|(row, group)| spans::read(&values[0], row).for_each(|span| self.add(group, span)));
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], group_count: usize) -> Result<()> {
        self.update_batch(states, groups, None, group_count)
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(vec![spans::write(self.take(emit_to))])
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        let (mut alone, rows) = (Groups::new(self.outcome, 0), values[0].len());
        alone.update_batch(values, &(0..rows).collect::<Vec<_>>(), filter, rows)?;
        alone.state(EmitTo::All)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        if self.outcome == Outcome::Union {
            return Ok(spans::write(self.take(emit_to)));
        }
        let mut depths = ListsBuilder::new(DEPTH_FIELDS);
        for spans in self.take(emit_to) {
            depths
                .push((1..).zip(spans::time_at_each_depth(&spans)).filter(|(_, time)| *time > 0).map(<[i64; 2]>::from));
        }
        Ok(depths.finish())
    }

    fn size(&self) -> usize {
        self.spans.capacity() * size_of::<Vec<Span>>() + self.held * size_of::<Span>()
    }
}

#[derive(Debug)]
struct OneGroup(Groups);

impl Accumulator for OneGroup {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.0.update_batch(values, &vec![0; values[0].len()], None, 1)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.update_batch(states)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![ScalarValue::try_from_array(&self.0.clone().state(EmitTo::All)?[0], 0)?])
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        // A window frame asks again and again, so this must not use the state up.
        ScalarValue::try_from_array(&self.0.clone().evaluate(EmitTo::All)?, 0)
    }

    fn size(&self) -> usize {
        self.0.size()
    }
}

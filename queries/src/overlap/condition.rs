//! Recognises a join condition that an interval index can answer.
//!
//! That is any pair of comparisons between the sides that point opposite ways, one bounding the
//! other side from below and one from above. Overlap, containment and a point in an interval all are.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{JoinSide, NullEquality, Result};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::expressions::{BinaryExpr, Column};
use datafusion::physical_expr::utils::{collect_columns, conjunction_opt, split_conjunction};
use datafusion::physical_plan::joins::utils::JoinFilter;

/// Index 0 is the left input and 1 the right, in all pairs here.
#[derive(Debug)]
pub(super) struct Condition {
    pub sides: [Bounds; 2],
    pub nulls_are_equal: bool,
    /// What else the condition asks.
    pub rest: Option<JoinFilter>,
    /// All that it asks but for the keys.
    pub whole: JoinFilter,
}

/// Rows match if their keys are equal and each one's `start` is before the other's `end`.
#[derive(Debug)]
pub(super) struct Bounds {
    pub keys: Vec<PhysicalExprRef>,
    pub start: PhysicalExprRef,
    pub end: PhysicalExprRef,
    /// Whether `start` may also equal the other's `end`.
    pub may_touch: bool,
}

/// `lesser < greater`, or `<=`.
struct Comparison {
    conjunct: usize,
    lesser_side: usize,
    lesser: PhysicalExprRef,
    greater: PhysicalExprRef,
    may_touch: bool,
}

impl Condition {
    pub fn find(
        filter: &JoinFilter,
        keys: &[(PhysicalExprRef, PhysicalExprRef)],
        nulls: NullEquality,
        inputs: [&Schema; 2],
    ) -> Result<Option<Condition>> {
        let conjuncts = split_conjunction(filter.expression());
        let comparisons: Vec<_> =
            conjuncts.iter().enumerate().filter_map(|(at, conjunct)| Comparison::of(at, conjunct, filter)).collect();
        let from = |side| comparisons.iter().filter(move |comparison| comparison.lesser_side == side);
        // The two ends of one interval have a column in common; a comparison of ids does not.
        let related = |a: &PhysicalExprRef, b: &PhysicalExprRef| !collect_columns(a).is_disjoint(&collect_columns(b));
        let pairs = from(0).flat_map(|left| from(1).map(move |right| (left, right)));
        let Some((left, right)) = pairs.min_by_key(|(left, right)| {
            u8::from(!related(&left.lesser, &right.greater)) + u8::from(!related(&right.lesser, &left.greater))
        }) else {
            return Ok(None);
        };
        let bounds = |side: usize, own: &Comparison, other: &Comparison| -> Result<Bounds> {
            Ok(Bounds {
                keys: keys.iter().map(|(left, right)| [left, right][side].clone()).collect(),
                start: on_input(&own.lesser, filter, inputs[side])?,
                end: on_input(&other.greater, filter, inputs[side])?,
                may_touch: own.may_touch,
            })
        };
        let others = conjuncts.iter().enumerate().filter(|(at, _)| ![left.conjunct, right.conjunct].contains(at));
        let rest = conjunction_opt(others.map(|(_, conjunct)| Arc::clone(conjunct)));
        Ok(Some(Condition {
            whole: filter.clone(),
            sides: [bounds(0, left, right)?, bounds(1, right, left)?],
            nulls_are_equal: nulls == NullEquality::NullEqualsNull,
            rest: rest.map(|rest| JoinFilter::new(rest, filter.column_indices().to_vec(), filter.schema().clone())),
        }))
    }
}

impl Comparison {
    fn of(conjunct: usize, expression: &PhysicalExprRef, filter: &JoinFilter) -> Option<Comparison> {
        let binary = expression.downcast_ref::<BinaryExpr>()?;
        let (lesser, greater) = match binary.op() {
            Operator::Lt | Operator::LtEq => (binary.left(), binary.right()),
            Operator::Gt | Operator::GtEq => (binary.right(), binary.left()),
            _ => return None,
        };
        let side = |operand: &PhysicalExprRef| {
            let kind = operand.data_type(filter.schema()).ok()?;
            let fits_i64 = kind.is_integer() && kind != DataType::UInt64
                || matches!(kind, DataType::Timestamp(..) | DataType::Duration(_));
            let mut sides =
                collect_columns(operand).into_iter().map(|column| filter.column_indices()[column.index()].side);
            let first = sides
                .next()
                .filter(|_| fits_i64 && !datafusion::physical_expr_common::physical_expr::is_volatile(operand))?;
            sides.all(|other| other == first).then_some(usize::from(first == JoinSide::Right))
        };
        let (lesser_side, may_touch) = (side(lesser)?, matches!(binary.op(), Operator::LtEq | Operator::GtEq));
        (side(greater)? != lesser_side).then(|| Comparison {
            conjunct,
            lesser_side,
            lesser: lesser.clone(),
            greater: greater.clone(),
            may_touch,
        })
    }
}

/// The same expression, on the columns of an input in place of those of the filter.
fn on_input(expression: &PhysicalExprRef, filter: &JoinFilter, input: &Schema) -> Result<PhysicalExprRef> {
    let renumber = |node: PhysicalExprRef| {
        let index = node.downcast_ref::<Column>().map(|column| filter.column_indices()[column.index()].index);
        Ok(index.map_or(Transformed::no(node), |index| {
            Transformed::yes(Arc::new(Column::new(input.field(index).name(), index)) as _)
        }))
    };
    expression.clone().transform_up(renumber).data()
}

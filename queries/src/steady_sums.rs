//! Has `sum` and `avg` of floats use [`float_sums`], so that an answer is the same on any number of cores.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{AggregateUDF, Expr, ExprSchemable, LogicalPlan, WindowFunctionDefinition};
use datafusion::optimizer::AnalyzerRule;

use crate::functions::float_sums;

/// It runs once the arguments have their types.
#[derive(Debug)]
pub(crate) struct SteadySums;

impl AnalyzerRule for SteadySums {
    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        plan.transform_up_with_subqueries(|plan| {
            if !matches!(plan, LogicalPlan::Aggregate(_) | LogicalPlan::Window(_)) {
                return Ok(Transformed::no(plan));
            }
            let (input, names) = (plan.inputs()[0].schema().clone(), NamePreserver::new(&plan));
            plan.map_expressions(|expression| {
                let name = names.save(&expression);
                Ok(expression.transform_down(|part| replace(part, &input))?.update_data(|new| name.restore(new)))
            })
        })
        .data()
    }

    fn name(&self) -> &str {
        "steady_sums"
    }
}

fn replace(mut expression: Expr, input: &DFSchema) -> Result<Transformed<Expr>> {
    let (function, arguments): (&mut Arc<AggregateUDF>, _) = match &mut expression {
        Expr::AggregateFunction(call) if !call.params.distinct => (&mut call.func, &call.params.args),
        // A frame that slides would have to take rows out again.
        Expr::WindowFunction(call) if !call.params.distinct && call.params.window_frame.is_ever_expanding() => {
            match &mut call.fun {
                WindowFunctionDefinition::AggregateUDF(function) => (function, &call.params.args),
                WindowFunctionDefinition::WindowUDF(_) => return Ok(Transformed::no(expression)),
            }
        }
        _ => return Ok(Transformed::no(expression)),
    };
    match float_sums::in_place_of(function.name()) {
        Some(ours) if arguments[0].get_type(input)? == DataType::Float64 => {
            *function = Arc::new(ours);
            Ok(Transformed::yes(expression))
        }
        _ => Ok(Transformed::no(expression)),
    }
}

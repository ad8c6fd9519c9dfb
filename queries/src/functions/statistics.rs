//! `t_test(t, degrees)`: the chance that Student's t is at least so far from zero, on either side.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, Float64Array};
use datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion::logical_expr::ScalarUDF;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::scalar;

pub(super) fn function() -> ScalarUDF {
    scalar("t_test", vec![DataType::Float64; 2], DataType::Float64, |arguments| {
        let [t, degrees] = [0, 1].map(|at| arguments[at].as_primitive::<Float64Type>());
        Ok(Arc::new(t.iter().zip(degrees).map(|(t, degrees)| p_value(t?, degrees?)).collect::<Float64Array>()))
    })
}

fn p_value(t: f64, degrees: f64) -> Option<f64> {
    let distribution = StudentsT::new(0.0, 1.0, degrees.min(1e6)).ok().filter(|_| !t.is_nan() && !degrees.is_nan())?;
    Some(2.0 * distribution.sf(t.abs().min(1e100)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_the_tables() {
        for (t, degrees, p) in [(2.776, 4.0, 0.05), (-3.355, 8.0, 0.01), (1.96, 1e9, 0.05)] {
            assert!((super::p_value(t, degrees).unwrap() - p).abs() < 1e-4);
        }
    }
}

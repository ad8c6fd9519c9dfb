//! Functions for comparing the figures of runs, and for naming them in findings.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, StringViewArray};
use datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion::logical_expr::ScalarUDF;

use super::scalar;
use crate::text;

pub(super) fn all() -> [ScalarUDF; 3] {
    let of_texts = |name, write: fn(&str, &str) -> String| {
        scalar(name, vec![DataType::Utf8View; 2], DataType::Utf8View, move |texts| {
            let pairs = texts[0].as_string_view().iter().zip(texts[1].as_string_view());
            Ok(Arc::new(pairs.map(|(first, second)| Some(write(first?, second?))).collect::<StringViewArray>()))
        })
    };
    let figure_text =
        scalar("figure_text", vec![DataType::Float64, DataType::Utf8View], DataType::Utf8View, |arguments| {
            let pairs = arguments[0].as_primitive::<Float64Type>().iter().zip(arguments[1].as_string_view());
            Ok(Arc::new(pairs.map(|(value, unit)| Some(text::figure(value?, unit?))).collect::<StringViewArray>()))
        });
    [of_texts("function_key", function_key), of_texts("figure_name", figure_name), figure_text]
}

/// What stays the same from build to build. Compilers number their copies of a function, and a file's name may hold a hash.
fn function_key(function: &str, module: &str) -> String {
    const COPIES: [&str; 8] = [" [clone ", ".llvm.", ".constprop.", ".isra.", ".part.", ".lto_priv.", ".cold", " (."];
    match COPIES.iter().filter_map(|mark| function.find(mark)).min() {
        _ if function == module => function.to_owned(),
        _ if function == "[unknown]" => {
            format!("[unknown] in {}", if module.starts_with("perf-") { "generated code" } else { module })
        }
        Some(end) if end > 0 => function[..end].to_owned(),
        _ => function.to_owned(),
    }
}

fn figure_name(kind: &str, name: &str) -> String {
    let name = text::short_name(name, 60);
    match kind {
        "elapsed" => "The elapsed time".to_owned(),
        "cpu" => "The CPU time".to_owned(),
        "off-cpu" => "The time off the CPU".to_owned(),
        "frame" => format!("The frame time of {name}"),
        "io" => format!("The latency of disk {name}"),
        "energy" => format!("The energy of {name}"),
        "function" => format!("The time in {name}"),
        _ => format!("The time of the {kind} {name}"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn copies_of_a_function_are_one() {
        for name in ["solve", "solve.constprop.0", "solve.isra.0.cold", "solve [clone .part.3]", "solve.llvm.8812"] {
            assert_eq!(super::function_key(name, "app-1f2e"), "solve");
        }
    }
}

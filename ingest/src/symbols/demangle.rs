//! C++ and Rust names as `perf report` shows them: no parameters, return type or hash.

use std::fmt::Write;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// A mangled name can expand exponentially.
const MAX_BYTES: usize = 64 << 10;
/// The crate's default is too low for real templates.
const MAX_DEPTH: u32 = 256;

pub(crate) fn demangle(symbol: &[u8]) -> String {
    let mangled = crate::chunks::text_of(symbol);
    // `@plt`, or a symbol version.
    let (name, suffix) = mangled.split_at(mangled.find('@').unwrap_or(mangled.len()));
    let mut out = Bounded(String::new());
    let done = match rustc_demangle::try_demangle(name) {
        Ok(rust) if name.starts_with("_R") || has_rust_hash(name) => write!(out, "{rust:#}").is_ok(),
        _ if name.starts_with("_Z") => {
            let options = DemangleOptions::new().no_params().no_return_type().recursion_limit(MAX_DEPTH);
            // What follows a dot names a clone that the optimiser made, such as `.cold`.
            let parsed = Symbol::new_with_options(
                name.split('.').next().unwrap_or(name),
                &ParseOptions::default().recursion_limit(MAX_DEPTH),
            );
            parsed.is_ok_and(|parsed| parsed.structured_demangle(&mut out, &options).is_ok())
        }
        _ => false,
    };
    if done { out.0 + suffix } else { mangled.into_owned() }
}

/// Rust's older scheme is C++'s with a last part of `h` and sixteen digits.
fn has_rust_hash(name: &str) -> bool {
    name.rfind("17h").is_some_and(|at| name.as_bytes().get(at + 19) == Some(&b'E'))
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_BYTES { Err(std::fmt::Error) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_binutils() {
        // The expected names are from `c++filt -p`, less Rust's hashes.
        for (mangled, expected) in [
            ("_ZN7physics6SolverIdE5relaxEl", "physics::Solver<double>::relax"),
            ("_ZNSt6vectorIiSaIiEE9push_backERKi.cold", "std::vector<int, std::allocator<int> >::push_back"),
            ("_ZN4core3fmt5write17h0123456789abcdefE.llvm.12", "core::fmt::write"),
            ("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"),
            ("_Znwm@plt", "operator new@plt"),
            ("memcpy.part.0", "memcpy.part.0"),
            ("_Zbroken", "_Zbroken"),
        ] {
            assert_eq!(demangle(mangled.as_bytes()), expected);
        }
    }
}

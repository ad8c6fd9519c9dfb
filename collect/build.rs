//! Builds the ITT library for the binary to carry: `cargo install` installs nothing but binaries.

use std::env;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=itt");
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args(["itt/lib.rs", "--crate-name=tracelake_itt", "--crate-type=cdylib", "--edition=2024"]);
    rustc.args(["-Copt-level=2", "-Clto", "-Cpanic=abort", "-Cstrip=symbols", "-Ctarget-feature=-crt-static"]);
    rustc.args(["--target", &env::var("TARGET")?, "--out-dir", &env::var("OUT_DIR")?]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    if rustc.status()?.success() { Ok(()) } else { Err("cannot build the ITT library".into()) }
}

//! Writes each input to `FUZZ_FILE`, and imports `FUZZ_INPUT`. They differ for a file that is only looked up, such as a binary.
#![no_main]

use std::path::{Path, PathBuf};
use std::{env, fs};

use tracelake_ingest::{Options, import};
use tracelake_schema::Transaction;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = |name| PathBuf::from(env::var_os(name).expect("`run` sets this"));
    fs::write(path("FUZZ_FILE"), bytes).expect("the scratch folder can be written");
    let begin = || {
        let mut transaction = Transaction::begin(Path::new("result"), || ())?;
        transaction.syncs = false;
        Ok(transaction)
    };
    let options = Options {
        search_dirs: vec!["symbols".into()],
        kallsyms: Some("kallsyms".into()).filter(|path: &PathBuf| path.exists()),
        period_ns: Some(1_000_000_000),
        ..Options::default()
    };
    if import(&[path("FUZZ_INPUT")], begin, &options, &()).is_ok() {
        fs::remove_dir_all("result").expect("a result was made");
    }
});

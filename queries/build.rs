//! Embeds each file under `sql/`, so that a new view is a new file and nothing else.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=sql");
    let mut paths = Vec::new();
    for folder in fs::read_dir("sql")? {
        for file in fs::read_dir(folder?.path())? {
            paths.push(file?.path());
        }
    }
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "sql"));
    paths.sort();
    let entry = |path: &PathBuf| {
        let name = path.file_stem().unwrap_or_default().display();
        format!("(\"{name}\", include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{}\"))),\n", path.display())
    };
    let list: String = paths.iter().map(entry).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("sql_files.rs"), format!("&[\n{list}]"))
}

//! A disk that really fills up: a small tmpfs in a mount namespace of its own.

use std::process::Command;

use super::output_of;
use crate::support::{Lake, assert_says, fixture};

#[test]
#[ignore = "needs unshare"]
fn a_full_disk_leaves_the_result_as_it_was() {
    let script = r#"mkdir disk && mount -t tmpfs -o size=260k tmpfs disk && cd disk
        "$0" import -q "$1" -r result
        "$0" import -q "$2" -r result 2>&1 || echo "status $?"
        "$0" sql -r result --format csv 'SELECT count(*) AS sources FROM sources'
        ls -A"#;
    let (lake, mut command) = (Lake::new(), Command::new("unshare"));
    command
        .args(["-rm", "sh", "-ec", script, env!("CARGO_BIN_EXE_tracelake")])
        .args(["csv/render-hostname-lab.csv", "lab/alternating"].map(fixture));
    assert_says(
        &output_of(command.current_dir(lake.path(""))),
        &["No space left on device", "status 1\nsources\n1\nresult\n"],
    );
}

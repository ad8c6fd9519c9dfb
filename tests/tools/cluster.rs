//! A real Ballista scheduler with two executor processes, against the same queries run locally.

use std::net::TcpStream;
use std::process::{Command, Stdio};

use tracelake_queries::REPORTS;

use super::s3::Server;
use super::{Background, free_port, output_of, setting};
use crate::batch::mixed_runs;
use crate::support::{outcome, wait_until};

#[test]
#[ignore = "needs a build with the cluster feature, and MinIO"]
fn a_cluster_gives_the_rows_of_local_queries() {
    let lake = mixed_runs();
    let server = Server::start(&lake);
    let command = |arguments: &str| {
        let mut command = Command::new(setting("TOOLS_CLUSTER_BINARY"));
        command
            .args(arguments.split(' '))
            .current_dir(lake.path(""))
            .envs(server.variables.clone())
            .env("TMPDIR", lake.path(""));
        command
    };
    let start = |role: &str| {
        let port = free_port();
        let process =
            Background::of(command(&format!("cluster {role} --listen 127.0.0.1:{port}")).stderr(Stdio::null()));
        wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        (process, format!("127.0.0.1:{port}"))
    };
    let (scheduler, address) = start("scheduler");
    let _executors = [0, 1].map(|_| start(&format!("executor --scheduler {address} --tasks 2")));
    for home in ["lake", "s3://perf/lake"] {
        output_of(&mut server.command(&lake, &format!("batch runs -r {home} --search-dir @lab/symfs")));
    }

    let agrees = |arguments: &str, last: &str| {
        let local = output_of(server.command(&lake, arguments).arg(last));
        assert_eq!(
            output_of(command(&format!("{arguments} --cluster {address}")).arg(last)),
            local,
            "{arguments} {last}"
        );
    };
    let overlap = "SELECT t.run, t.name, count(q.ts), sum(overlap_ns(t.ts, t.dur, q.ts, q.dur)) FROM tasks t LEFT JOIN io_requests q
        ON q.timeline = t.timeline AND t.ts < q.ts + q.dur AND q.ts < t.ts + t.dur GROUP BY 1, 2 ORDER BY 1, 2";
    let not_in = "SELECT count(*) FROM samples WHERE tid NOT IN (SELECT tid FROM tasks WHERE tid > 0)";
    for query in [
        overlap,
        not_in,
        "SELECT run, function, sum(dur) FROM samples WHERE os = 'b' GROUP BY 1, 2 ORDER BY 1, 2",
        "SELECT 1",
    ] {
        agrees("sql -r lake", query);
        agrees("sql -r s3://perf/lake", query);
    }
    REPORTS.iter().filter(|report| !report.needs_function).for_each(|report| agrees("report -r lake", report.name));

    // The rows did come from the cluster: without it there are none.
    drop(scheduler);
    assert_eq!(outcome(command(&format!("sql -r lake --cluster {address}")).arg(overlap)).code, Some(1));
}

//! Results and lakes on a real S3 server, which listens on loopback.

use std::io::Write;
use std::net::TcpStream;
use std::process::{Command, Stdio};

use super::{Background, free_port, output_of};
use crate::batch::mixed_runs;
use crate::support::{Lake, assert_says, content, outcome, wait_until};

pub struct Server {
    pub variables: [(&'static str, String); 3],
    _process: Background,
}

impl Server {
    /// It has the bucket `perf`.
    pub fn start(lake: &Lake) -> Server {
        let (port, key) = (free_port(), "test-only-key");
        std::fs::create_dir_all(lake.path("server/perf")).unwrap();
        let mut minio = Command::new("minio");
        minio
            .args(["server", "--quiet", "--address", &format!("127.0.0.1:{port}"), "--certs-dir"])
            .args([lake.path("certs"), lake.path("server")]);
        minio.envs([
            ("MINIO_ROOT_USER", key),
            ("MINIO_ROOT_PASSWORD", key),
            ("MINIO_BROWSER", "off"),
            ("MINIO_UPDATE", "off"),
        ]);
        let process = Background::of(minio.stdout(Stdio::null()).stderr(Stdio::null()));
        wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        let variables = [
            ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{port}")),
            ("AWS_ACCESS_KEY_ID", key.into()),
            ("AWS_SECRET_ACCESS_KEY", key.into()),
        ];
        let server = Server { variables, _process: process };
        wait_until(|| {
            outcome(&mut server.command(lake, "report summary -r s3://perf/none")).stderr.contains("no result here")
        });
        server
    }

    pub fn command(&self, lake: &Lake, arguments: &str) -> Command {
        let mut command = lake.command(arguments);
        command.envs(self.variables.clone());
        command
    }
}

#[test]
#[ignore = "needs MinIO"]
fn a_result_and_a_lake_in_a_bucket_give_the_rows_of_local_ones() {
    let lake = mixed_runs();
    let server = Server::start(&lake);
    let [local, remote] = ["here", "s3://perf/team"].map(|home| {
        let run = |arguments: &str| output_of(&mut server.command(&lake, &arguments.replace("HOME", home)));
        // The second import moves the first one's times to another clock.
        run("import -q @cuda/phases/trace.pt.trace.json.gz -r HOME/result");
        run("import -q @cuda/phases/perf.data.zst --search-dir @cuda/symfs -r HOME/result");
        run("batch runs -r HOME/lake --search-dir @lab/symfs");
        assert_says(
            &outcome(&mut server.command(&lake, &format!("batch runs -r {home}/lake --search-dir @lab/symfs --index")))
                .stderr,
            &["4 unchanged"],
        );
        [
            "report cpugpu-concurrency -r HOME/result",
            "report summary -r HOME/lake",
            "diff -r HOME/lake --before os=a --after os=b",
        ]
        .map(run)
    });
    assert_eq!(local, remote);
    let stored = |folder: &str| std::fs::read_dir(lake.path(folder).join("gpu_tasks")).unwrap().count();
    assert_eq!(stored("server/perf/team/result"), stored("here/result"));
    assert_says(
        &outcome(&mut server.command(&lake, "import @csv -r s3://perf/team")).stderr,
        &["holds something other than a result"],
    );
}

#[test]
#[ignore = "needs MinIO"]
fn of_two_writers_the_one_that_is_overtaken_changes_nothing() {
    let lake = Lake::new();
    let server = Server::start(&lake);
    output_of(&mut server.command(&lake, "import -q @csv/render-hostname-lab.csv -r s3://perf/r"));
    let mut slow = server
        .command(&lake, "import -q - -r s3://perf/r")
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // More than a pipe holds, so by now it has read the result as it was.
    slow.stdin.as_mut().unwrap().write_all(&content("lab/io-bound/trace.txt.zst")).unwrap();
    output_of(&mut server.command(&lake, "import -q @cuda/four-streams -r s3://perf/r"));
    assert_says(
        &String::from_utf8(slow.wait_with_output().unwrap().stderr).unwrap(),
        &["another writer changed it meanwhile"],
    );
    let query = "SELECT (SELECT count(ts) FROM io_requests) AS a, (SELECT sum(dur) > 0 FROM tasks) AS b, count(DISTINCT ts) AS c FROM gpu_tasks";
    assert_eq!(output_of(server.command(&lake, "sql -r s3://perf/r --format csv").arg(query)), "a,b,c\n0,true,200\n");
}

//! Finding names.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::perf::{BASE, recording};
use crate::support::perf_data::{CPU_CLOCK, KERNEL, USER};
use crate::support::trace_dat::TraceDat;
use crate::support::{Lake, Packer, assert_says, content};

const RECORDING: &str = "@lab/hotspots/fp.perf.data.zst";
/// From `readelf -n`.
const BUILD_ID: &str = "806651af1981e85e81c818de8de03969ece26033";
/// `perf report` has 868 samples in it, all on line 24.
const NAMED: &str = "SELECT count(*) FILTER (WHERE l.function = 'multiply_matrix'), count(*) FILTER (WHERE line = 24)
    FROM samples JOIN locations l USING (source, location)";
const WHY: &str = "SELECT count, message FROM diagnostics WHERE message LIKE 'hotspots %'";

#[test]
fn each_place_that_can_hold_names_is_searched() {
    let (whole, debug) = ("lab/symfs/srv/demo/hotspots", "lab/stripped/debug/hotspots.debug");
    let by_id = |root: &str, ending: &str| format!("{root}/.build-id/80/{}{ending}", &BUILD_ID[2..]);
    let linked = ("found/srv/demo/hotspots".to_owned(), "lab/stripped/linked/hotspots");
    for (files, expected) in [
        (vec![("found/any/where/hotspots".to_owned(), whole)], "868, 868"),
        (vec![("found/renamed".to_owned(), whole)], "868, 868"),
        (vec![(by_id(".debug", "/elf"), whole)], "868, 868"),
        (vec![linked.clone(), ("found/srv/demo/.debug/hotspots.debug".to_owned(), debug)], "868, 868"),
        (vec![linked.clone(), (by_id("found/usr/lib/debug", ".debug"), debug)], "868, 868"),
        (vec![("found/only.debug".to_owned(), debug)], "868, 868"),
        (vec![("found/hotspots".to_owned(), "lab/stripped/mini/hotspots")], "868, 0"),
        (vec![linked], "0, 0"),
    ] {
        let lake = Lake::new();
        lake.write("found/other", "");
        files.iter().for_each(|(path, fixture)| lake.write(path, content(fixture)));
        lake.import(&format!("{RECORDING} --search-dir found"));
        assert_eq!(lake.sql(NAMED), expected, "{files:?}");
        assert_eq!(lake.sql(WHY).contains("is stripped"), expected == "0, 0");
    }
}

#[test]
fn another_build_is_never_used_and_a_better_folder_improves_names_in_place() {
    let lake = Lake::new();
    lake.write("wrong/srv/demo/hotspots", content("lab/symfs/srv/demo/nofp/hotspots"));
    lake.import(&format!("{RECORDING} --search-dir wrong"));
    assert_eq!(lake.sql(NAMED), "0, 0");
    assert_says(
        &lake.sql(WHY),
        &["1623, hotspots has no names for 72.8 % of the samples", "is another build", "--search-dir"],
    );
    lake.import(&format!("{RECORDING} --search-dir @lab/symfs"));
    assert_eq!(
        (lake.sql(NAMED), lake.sql(WHY), lake.number("SELECT count(*) FROM samples")),
        ("868, 868".into(), String::new(), 2228)
    );
}

#[test]
fn a_file_of_this_machine_is_not_trusted_without_proof() {
    let lake = Lake::new();
    lake.write("hotspots", content("lab/symfs/srv/demo/hotspots"));
    let mut data = recording(&[CPU_CLOCK], false);
    data.map(3, 7, BASE, lake.path("hotspots").to_str().unwrap()).sample(10, 7, &[USER, BASE + 0x1104]);
    lake.add("perf.data", data.file(), "");
    assert_says(&lake.sql(WHY), &["has no build id to check"]);
}

#[test]
fn debuginfod_is_asked_only_if_configured() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in server.incoming().flatten().take(100) {
            let request: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let is_known = request[0].contains(&format!("/buildid/{BUILD_ID}/debuginfo"));
            let (status, body) = if is_known {
                ("200 OK", content("lab/stripped/debug/hotspots.debug"))
            } else {
                ("404 Not Found", Vec::new())
            };
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len()).unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    let arguments = format!("{RECORDING} --search-dir @lab/stripped/linked");
    let lake = Lake::of(&arguments);
    assert_eq!(lake.sql(NAMED), "0, 0");
    assert!(
        lake.command(&format!("import -q -r result {arguments}"))
            .env("DEBUGINFOD_URLS", url)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(lake.sql(NAMED), "868, 868");
    assert!(lake.path(&format!(".cache/debuginfod_client/{BUILD_ID}/debuginfo")).exists());
}

#[test]
fn stubs_are_named_for_what_they_call() {
    let mut data = recording(&[CPU_CLOCK], false);
    data.sample(10, 7, &[USER, BASE + 0x1036]).sample(11, 7, &[USER, BASE + 0x1090]).sample(
        12,
        7,
        &[USER, BASE + 0x10b0],
    );
    let lake = Lake::new();
    lake.add("perf.data", data.file(), "--search-dir @lab/symfs");
    // From `objdump -d`.
    assert_eq!(
        lake.sql("SELECT function FROM samples ORDER BY ts"),
        "pthread_setname_np@plt; checksum_block@plt; __cxa_finalize@plt"
    );
}

const TEXT: u64 = 0xffff_ffff_8100_0000;
const MODULE: u64 = 0xffff_ffff_c000_0000;
const KERNEL_NAMES: &str = "SELECT function, module FROM samples ORDER BY ts";

fn kernel_recording() -> Vec<u8> {
    let (mut data, kernel) = (recording(&[CPU_CLOCK], false), u32::MAX.into());
    data.map(0, kernel, TEXT, "[kernel.kallsyms]_text").map(0, kernel, MODULE, "/lib/modules/kvm-intel.ko.xz");
    data.sample(10, 7, &[KERNEL, TEXT + 0x110]).sample(11, 7, &[KERNEL, MODULE + 8]).file()
}

fn kallsyms(text: u64) -> String {
    format!(
        "{text:x} T _text\n{:x} t do_work\n{:x} T _etext\n{MODULE:x} t vmx_run\t[kvm_intel]\n",
        text + 0x100,
        text + 0x200
    )
}

#[test]
fn kallsyms_from_another_boot_name_the_kernel_but_not_its_modules() {
    let lake = Lake::new();
    for (text, expected) in [(TEXT, "vmx_run"), (TEXT + 0x20_0000, "[unknown]")] {
        lake.write("kallsyms", kallsyms(text));
        lake.add("perf.data", kernel_recording(), "--kallsyms kallsyms");
        assert_eq!(lake.sql(KERNEL_NAMES), format!("do_work, [kernel.kallsyms]; {expected}, [kvm_intel]"));
    }
    lake.write("kallsyms", "0000000000000000 T _text\n");
    lake.refuses("import perf.data --kallsyms kallsyms", 1, "it has no addresses");
}

#[test]
fn a_trace_of_the_same_boot_names_the_kernel_in_any_order() {
    for (text, imports, expected) in [
        (TEXT, &["perf.data trace.dat"][..], "do_work"),
        (TEXT, &["perf.data", "trace.dat"], "do_work"),
        (TEXT, &["trace.dat", "perf.data"], "do_work"),
        (TEXT + 0x20_0000, &["perf.data trace.dat"], "[unknown]"),
    ] {
        let lake = Lake::new();
        lake.write("perf.data", kernel_recording());
        lake.write(
            "trace.dat",
            TraceDat { long_size: 8, kallsyms: kallsyms(text), ..TraceDat::default() }.file(&[(5, 0, "")]),
        );
        imports.iter().for_each(|inputs| lake.import(inputs));
        assert_eq!(
            lake.sql(&format!("{KERNEL_NAMES} LIMIT 1")),
            format!("{expected}, [kernel.kallsyms]"),
            "{imports:?}"
        );
        assert_eq!(lake.number("SELECT count(*) FROM samples"), 2);
    }
}

#[test]
fn generated_code_is_named_by_a_map_or_by_a_jitdump_at_its_time() {
    const CODE: u64 = 0x7000_0000;
    let mut data = recording(&[CPU_CLOCK], false);
    data.map(3, 7, CODE, "//anon").map(4, 7, 0x9000_0000, "/work/jit-7.dump").sample(20, 7, &[USER, CODE + 8]).sample(
        40,
        7,
        &[USER, CODE + 8],
    );
    let lake = Lake::new();
    lake.write("jit/perf-7.map", format!("{CODE:x} 10 JS:*run main.js:3\n"));
    lake.add("perf.data", data.file(), "--search-dir jit");
    assert_eq!(lake.sql(KERNEL_NAMES), "JS:*run main.js:3, perf-7.map; JS:*run main.js:3, perf-7.map");

    let mut dump = Packer::default();
    dump.put(&[(0x4a69_5444, 4), (1, 4), (40, 4), (62, 4), (0, 4), (7, 4)]).words(&[0, 0]);
    for (ts, name) in [(10, "first\0"), (30, "later\0")] {
        dump.put(&[(0, 4), (56 + 6 + 16, 4), (ts, 8), (7, 4), (7, 4)])
            .words(&[CODE, CODE, 16, ts])
            .raw(name)
            .raw([0x90; 16]);
    }
    lake.write("jit/jit-7.dump", &dump.bytes);
    lake.import("perf.data --search-dir jit");
    assert_eq!(lake.sql(KERNEL_NAMES), "first, jit-7.dump; later, jit-7.dump");
}

//! `tracelake collect`, and the commands that go with it.

mod project;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tracelake_collect::{Analysis, ITT_LIBRARY, ITT_LIBRARY_NAME, Knobs, Plan, Subject, System, control};
use tracelake_ingest::{Options, RAW_FOLDER};
use tracelake_queries::{Home, REPORTS, Request, find_report};
use tracelake_schema::{DEFAULT_NAME, Transaction, create_next_result, newest_result};

use crate::args::{CollectArgs, ControlArgs, DurationType, Files, Filters, ReportFormat};
use crate::error::{At, Error, Result};
use crate::memory;
use crate::output::say;
use crate::progress::Bar;
use crate::report::{self, Presentation};
use crate::storage::{self, Change};

const TO_ATTACH_ITT: &str =
    "note: a process that is running cannot be given the ITT library. To record its ITT and Media SDK tasks:
  1. tracelake itt-library DIR
  2. for Media SDK, put the line Output=0x30 into ~/.mfx_trace
  3. start it with INTEL_LIBITTNOTIFY64=DIR/libtracelake_itt.so AMPLXE_DATA_DIR=DIR
  4. after the collection: tracelake import DIR -r RESULT";

pub fn run(args: CollectArgs, words: &[OsString]) -> Result<()> {
    let args = if args.project.is_some() || args.save_project.is_some() { project::apply(&args, words)? } else { args };
    let (plan, settings) = (plan(&args)?, args.thresholds.settings()?);
    if args.print_commands {
        return Ok(io::stdout().write_all(tracelake_collect::script(&plan, true)?.as_bytes())?);
    }
    args.search_dir.iter().try_for_each(|folder| folder.metadata().map(drop).at(folder))?;
    if matches!(plan.subject, Subject::Pid(_) | Subject::Process(_)) && !args.quiet {
        say(TO_ATTACH_ITT);
    }
    let result = new_result(&args, plan.analysis)?;
    let (raw, shown) = (result.join(RAW_FOLDER), result.display().to_string());
    let word = shlex::try_quote(&shown).unwrap_or_default();
    let tell = |news: &str| match news {
        _ if news.starts_with("warning") => say(news),
        _ if args.quiet => {}
        "recording" => {
            say(&format!("recording into {shown}; to steer it: tracelake control pause|resume|stop -r {word}"))
        }
        _ => say(news),
    };
    let is_stdout_taken = args.format != ReportFormat::Text && args.output.is_none();
    let record = || tracelake_collect::record(&plan, &args.target_system, &raw, is_stdout_taken, &tell);
    let ending = memory::with_usual_pages(record).inspect_err(|_| {
        // It is new, and nothing was recorded into it.
        let _ = fs::remove_dir_all(&result);
    })?;
    let status = ending.status.filter(|status| *status != 0);
    status.inspect(|status| say(&format!("warning: the application ended with status {status}")));

    args.thresholds.store(&result)?;
    let options = Options { search_dirs: args.search_dir, ..Options::default() };
    let change = Change { labels: args.label.into_iter().collect(), recipe: None };
    let outcome = storage::import(&Home::Folder(result.clone()), &[raw], &options, change, &Bar::new(args.quiet))?;
    crate::import::announce(&outcome, &result, args.quiet);
    if plan.analysis == Analysis::Hotspots && outcome.result.manifest().files_of("samples").all(|file| file.rows == 0) {
        say(
            "warning: no sample was taken: the target ran on a CPU for too short a time, or only while recording was paused",
        );
    }
    if !args.quiet || args.output.is_some() {
        let report = find_report(plan.analysis.report()).unwrap_or(&REPORTS[0]);
        let request = Request { scope: Filters::default().scope(settings), ..Request::default() };
        let presentation = Presentation {
            format: args.format,
            limit: None,
            output: args.output.as_deref(),
            source_dirs: &args.source_search_dir,
        };
        report::show(report, &Files::of(&result).open()?, request, &presentation)?;
    }
    status.filter(|_| args.return_app_exitcode).map_or(Ok(()), |status| Err(Error::Application(status)))
}

fn plan(args: &CollectArgs) -> Result<Plan> {
    let usage = |message: &str| Error::Usage(message.to_owned());
    let analysis = args.analysis.ok_or_else(|| usage("the project names no analysis"))?;
    let is_package =
        |word: &str| matches!(args.target_system, System::Android { .. }) && word.contains('.') && !word.contains('/');
    let subject = match (&args.command[..], args.target_pid, &args.target_process) {
        ([package], ..) if is_package(package) => Subject::Package(package.clone()),
        ([_, ..], ..) => Subject::Command(args.command.clone()),
        (_, Some(pid), _) => Subject::Pid(pid),
        (.., Some(name)) => Subject::Process(name.clone()),
        _ if args.analyze_system || args.duration.is_some() => Subject::System,
        _ => {
            return Err(usage(
                "say what to record: -- COMMAND, --target-pid, --target-process, --analyze-system or --duration",
            ));
        }
    };
    let interval_ms = match args.target_duration_type {
        DurationType::Veryshort | DurationType::Short => 1.0,
        DurationType::Medium => 10.0,
        DurationType::Long => 100.0,
    };
    Ok(Plan {
        analysis,
        subject,
        is_system_wide: args.analyze_system,
        knobs: Knobs::new(analysis, interval_ms, &args.knob)?,
        duration: args.duration,
        starts_paused: args.start_paused,
        resume_after: args.resume_after,
        data_limit_mb: Some(args.data_limit).filter(|limit| *limit > 0),
        cpus: args.cpu_mask.clone(),
        custom_collector: args.custom_collector.clone(),
        working_folder: args.app_working_dir.clone(),
        remote_folder: args.target_tmp_dir.clone(),
    })
}

/// It is a result from the start, so that the raw files can be imported into it even if tracelake is killed.
fn new_result(args: &CollectArgs, analysis: Analysis) -> Result<PathBuf> {
    let name = args.result.as_deref().unwrap_or(Path::new(DEFAULT_NAME));
    if name.starts_with("s3:") {
        return Err(Error::Usage("collect into a folder, then `tracelake import FOLDER -r s3://…`".to_owned()));
    }
    let result =
        create_next_result(&args.user_data_dir.clone().unwrap_or_default().join(name), analysis.abbreviation())?;
    if fs::read_dir(&result).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Error::Usage(format!(
            "{}: it is not empty; give -r a new folder, or a name with @@@ in it",
            result.display()
        )));
    }
    Transaction::begin(&result, || {})?.commit()?;
    Ok(result)
}

pub fn control(args: ControlArgs) -> Result<()> {
    let result = args.result.map_or_else(|| newest_result(Path::new(".")), Ok)?;
    Ok(writeln!(io::stdout(), "{}", control::ask(&result.join(RAW_FOLDER), args.request)?)?)
}

pub fn write_itt_library(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).at(folder)?;
    // A new file, since a running process may have the old one mapped.
    storage::put(&Home::Folder(folder.to_owned()), ITT_LIBRARY_NAME, ITT_LIBRARY.to_vec())?;
    Ok(writeln!(io::stdout(), "{}", std::path::absolute(folder.join(ITT_LIBRARY_NAME))?.display())?)
}

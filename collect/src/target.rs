//! The recording script on one machine: puts it there, runs its two halves, and fetches what it leaves.

use std::fs;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::script::quoted;
use crate::system::Transport;
use crate::{ITT_LIBRARY, ITT_LIBRARY_NAME, Plan, System, script};

const FETCH_TRIES: u64 = 4;

pub(crate) struct Target {
    pub name: String,
    transport: Box<dyn Transport>,
    /// The recording's folder, on the target and here.
    there: String,
    here: PathBuf,
    supervisor: Option<Child>,
    application: Option<Child>,
}

impl Target {
    pub fn prepare(system: &System, plan: &Plan, here: &Path) -> Result<Target> {
        let (transport, here) = (system.transport()?, std::path::absolute(here)?);
        let temporary = transport.temporary_folder();
        let files =
            [("record.sh", script(plan, temporary.is_some())?.into_bytes()), (ITT_LIBRARY_NAME, ITT_LIBRARY.into())];
        fs::create_dir_all(&here)?;
        let there = here.display().to_string();
        let mut target =
            Target { name: system.to_string(), transport, there, here, supervisor: None, application: None };
        if let Some(temporary) = temporary {
            target.there = target.upload(&files, plan.remote_folder.as_deref().unwrap_or(temporary))?;
        } else {
            let work = target.here.join(".work");
            fs::create_dir(&work)?;
            files.iter().try_for_each(|(name, content)| fs::write(work.join(name), content))?;
        }
        Ok(target)
    }

    /// Returns the new folder. This is the first contact, so it keeps the terminal, for a password.
    fn upload(&self, files: &[(&str, Vec<u8>)], parent: &str) -> Result<String> {
        let mut archive = tar::Builder::new(Vec::new());
        for (name, content) in files {
            let mut header = tar::Header::new_ustar();
            header.set_size(content.len() as u64);
            header.set_mode(0o755);
            archive.append_data(&mut header, name, &content[..])?;
        }
        let pattern = quoted(&format!("{parent}/tracelake.XXXXXX"))?;
        let line = format!(
            "cd \"$(mktemp -d {pattern})/\" && [ \"$PWD\" != / ] && mkdir .work && tar -xmof - -C .work && echo && pwd"
        );
        let mut command = self.transport.shell(&line)?;
        let mut child = spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        // If it has failed, what it says tells more than the broken pipe does.
        let _ = child.stdin.take().map(|mut input| input.write_all(&archive.into_inner()?));
        let output = child.wait_with_output()?;
        // It is removed in the end, so it must be ours, whatever a login script prints.
        let folder =
            Some(last_line(&output.stdout)).filter(|folder| output.status.success() && folder.contains("/tracelake."));
        folder.ok_or_else(|| Error::Unreachable { target: self.name.clone(), cause: last_line(&output.stderr) })
    }

    fn half(&self, name: &str) -> Result<Command> {
        let folder = quoted(&self.there)?;
        self.transport.shell(&format!("exec sh {folder}/.work/record.sh --{name} {folder}"))
    }

    fn is_remote(&self) -> bool {
        self.transport.temporary_folder().is_some()
    }

    /// `listen` gets each line that the script says, and None when the connection ends.
    pub fn supervise(&mut self, listen: impl Fn(Option<String>) + Send + 'static) -> Result<()> {
        // In a group of its own, Ctrl-C does not reach it: it has to stop in good order.
        let mut child = spawn(self.half("supervise")?.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0))?;
        let lines = child.stdout.take().map(BufReader::new).into_iter().flat_map(BufRead::lines);
        std::thread::spawn(move || lines.map_while(io::Result::ok).map(Some).chain([None]).for_each(listen));
        self.supervisor = Some(child);
        Ok(())
    }

    pub fn launch(&mut self, is_stdout_taken: bool) -> Result<()> {
        let mut command = self.half("launch")?;
        if is_stdout_taken {
            command.stdout(io::stderr());
        }
        if self.is_remote() {
            command.process_group(0).stdin(if io::stdin().is_terminal() { Stdio::null() } else { Stdio::inherit() });
        }
        self.application = Some(spawn(&mut command)?);
        Ok(())
    }

    pub fn send(&mut self, message: &str) {
        // A supervisor that has gone is noticed when its output ends.
        let input = self.supervisor.as_mut().and_then(|supervisor| supervisor.stdin.as_mut());
        let _ = input.map(|input| input.write_all(format!("{message}\n").as_bytes()));
    }

    /// Ends the connections, which stops the script if it has not stopped.
    pub fn disconnect(&mut self) {
        let _ = self.supervisor.take().map(|mut supervisor| supervisor.wait());
        if let Some(mut application) = self.application.take() {
            // Its last output may be on the way; but a daemon that it left would hold the connection for ever.
            let patience = std::iter::repeat_n(Duration::from_millis(5), 200);
            patience.take_while(|_| matches!(application.try_wait(), Ok(None))).for_each(std::thread::sleep);
            let _ = application.kill().and_then(|()| application.wait());
        }
    }

    /// Brings the recording here if it is wanted, and leaves nothing on a remote target.
    pub fn fetch(&self, is_wanted: bool) -> Result<()> {
        if !self.is_remote() {
            return Ok(());
        }
        let mut outcome = Ok(());
        for attempt in (0..FETCH_TRIES).filter(|_| is_wanted) {
            std::thread::sleep(Duration::from_secs(attempt * 2));
            outcome = self.download();
            if outcome.is_ok() {
                break;
            }
        }
        let (target, folder) = (self.name.clone(), self.there.clone());
        outcome.map_err(|cause| Error::Stranded { target, folder, cause: cause.to_string() })?;
        self.transport.shell(&format!("rm -rf {}", quoted(&self.there)?))?.stdin(Stdio::null()).output()?;
        Ok(())
    }

    fn download(&self) -> Result<()> {
        // After a lost connection, the script may still be at work. It removes .work last.
        let line = format!(
            "cd {} && {{ [ ! -p .work/control ] || echo stop the connection was lost 1<>.work/control; n=0; \
             while [ -e .work ] && [ $((n += 1)) -lt 300 ]; do sleep 1; done; tar -cf - .; }}",
            quoted(&self.there)?
        );
        let mut command = self.transport.shell(&line)?;
        let mut child = spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let unpacked = child.stdout.take().map_or(Ok(()), |stream| self.unpack(stream));
        let output = child.wait_with_output()?;
        match output.status.success() || output.stderr.is_empty() && unpacked.is_err() {
            true => Ok(unpacked?),
            false => Err(Error::Refused(last_line(&output.stderr))),
        }
    }

    fn unpack(&self, stream: impl Read) -> io::Result<()> {
        let mut archive = tar::Archive::new(stream);
        for entry in archive.entries()? {
            let mut entry = entry?;
            // perf's store of binaries has links within it. Any other would lead the import to this machine's files.
            let kind = entry.header().entry_type();
            let is_in_store = entry.path()?.starts_with("./symbols/.build-id");
            if kind.is_file() || kind.is_hard_link() || kind.is_symlink() && is_in_store {
                entry.unpack_in(&self.here)?;
            }
        }
        io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
    }
}

fn spawn(command: &mut Command) -> Result<Child> {
    command.spawn().map_err(|cause| Error::Program { program: command.get_program().display().to_string(), cause })
}

fn last_line(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim().lines().last().unwrap_or_default().to_owned()
}

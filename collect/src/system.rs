//! The machines that can be recorded, and the one thing needed of each: a way to run a shell command there.

use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::str::FromStr;

use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::script::quoted;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum System {
    #[default]
    Local,
    Ssh {
        destination: String,
        port: Option<u16>,
    },
    Android {
        serial: Option<String>,
    },
    /// The application runs here, and the Xeon Phi card with this host name is recorded beside it.
    HostAndCard(String),
}

impl FromStr for System {
    type Err = Error;

    fn from_str(text: &str) -> Result<System> {
        let (kind, rest) = text.split_once(':').unwrap_or((text, ""));
        let usage = |message: &str| Error::Usage(message.to_owned());
        let card = || {
            let number = if rest.is_empty() { Ok(0) } else { rest.trim_start_matches("mic").parse::<u8>() };
            number.map(|number| format!("mic{number}")).map_err(|_| usage("name one card by its number, as in :0"))
        };
        if rest.starts_with('-') {
            return Err(usage("a host or serial number cannot begin with -"));
        }
        Ok(match kind.to_lowercase().as_str() {
            "local" | "localhost" if rest.is_empty() => System::Local,
            "ssh" if !rest.is_empty() => {
                // An IPv6 address has colons of its own, so a port follows it only after brackets.
                let with_port = rest.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']'));
                let port = with_port.map(|(_, port)| port.parse().map_err(|_| usage("the port must be a number")));
                let destination = with_port.map_or(rest, |(host, _)| host).replace(['[', ']'], "");
                System::Ssh { destination, port: port.transpose()? }
            }
            "android" => System::Android { serial: Some(rest.to_owned()).filter(|serial| !serial.is_empty()) },
            "mic-native" => System::Ssh { destination: card()?, port: None },
            "mic-host-launch" => System::HostAndCard(card()?),
            _ => {
                return Err(usage(
                    "write local, ssh:user@host[:port], android[:serial], mic-native[:N] or mic-host-launch[:N]",
                ));
            }
        })
    }
}

impl fmt::Display for System {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            System::Local | System::HostAndCard(_) => "this machine",
            System::Ssh { destination, .. } => destination,
            System::Android { serial } => serial.as_deref().unwrap_or("the Android device"),
        })
    }
}

pub(crate) trait Transport {
    /// Runs a line of POSIX shell on the target, passing on its standard streams.
    fn shell(&self, line: &str) -> Result<Command>;

    /// Where to record, if the target does not share this machine's files.
    fn temporary_folder(&self) -> Option<&'static str>;
}

impl System {
    pub(crate) fn transport(&self) -> Result<Box<dyn Transport>> {
        Ok(match self.clone() {
            System::Local | System::HostAndCard(_) => Box::new(Local),
            // A socket's path has room for about a hundred bytes, which $TMPDIR may use up.
            System::Ssh { destination, port } => Box::new(Ssh { destination, port, sockets: TempDir::new_in("/tmp")? }),
            System::Android { serial } => Box::new(Adb { serial }),
        })
    }
}

struct Local;

impl Transport for Local {
    fn shell(&self, line: &str) -> Result<Command> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", line]);
        Ok(command)
    }

    fn temporary_folder(&self) -> Option<&'static str> {
        None
    }
}

struct Ssh {
    destination: String,
    port: Option<u16>,
    sockets: TempDir,
}

impl Ssh {
    /// All commands share one connection, so that a password is asked for once.
    fn command(&self, options: &[&str]) -> Command {
        let mut command = Command::new("ssh");
        command.args(["-T", "-S"]).arg(Path::join(self.sockets.path(), "ssh")).args(options);
        for option in ["ControlMaster=auto", "ControlPersist=30", "ServerAliveInterval=5", "ConnectTimeout=30"] {
            command.args(["-o", option]);
        }
        command.args(self.port.map(|port| format!("-p{port}"))).args(["--", &self.destination]);
        command
    }
}

impl Transport for Ssh {
    fn shell(&self, line: &str) -> Result<Command> {
        let mut command = self.command(&[]);
        // The user's login shell, which reads this first, may be of any kind.
        command.arg(format!("exec sh -c {}", quoted(line)?));
        Ok(command)
    }

    fn temporary_folder(&self) -> Option<&'static str> {
        Some("/tmp")
    }
}

impl Drop for Ssh {
    fn drop(&mut self) {
        // If this fails, the shared connection closes by itself a little later.
        let _ = self.command(&["-O", "exit"]).stdin(Stdio::null()).output();
    }
}

struct Adb {
    serial: Option<String>,
}

impl Transport for Adb {
    fn shell(&self, line: &str) -> Result<Command> {
        let mut command = Command::new("adb");
        command.args(self.serial.iter().flat_map(|serial| ["-s", serial])).args(["shell", "-T", line]);
        Ok(command)
    }

    fn temporary_folder(&self) -> Option<&'static str> {
        Some("/data/local/tmp")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_read_as_vtune_writes_them() {
        let ssh = |destination: &str, port| System::Ssh { destination: destination.to_owned(), port };
        for (text, system) in [
            ("ssh:me@box:2222", ssh("me@box", Some(2222))),
            ("ssh:me@fe80::1", ssh("me@fe80::1", None)),
            ("ssh:me@[fe80::1]:22", ssh("me@fe80::1", Some(22))),
            ("mic-native", ssh("mic0", None)),
            ("mic-host-launch:mic1", System::HostAndCard("mic1".to_owned())),
            ("android:10.0.0.2:5555", System::Android { serial: Some("10.0.0.2:5555".to_owned()) }),
        ] {
            assert_eq!(text.parse::<System>().unwrap(), system);
        }
        for text in ["ssh:", "ssh:-oProxyCommand=x", "mic-native:0,1", "get-perf-cmd:skx"] {
            assert!(text.parse::<System>().is_err(), "{text}");
        }
    }
}

//! Fetches debug files from the servers in `DEBUGINFOD_URLS`, into the cache that gdb and perf use.

use std::env;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use super::elf::Elf;
use crate::bytes::hex;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(90);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(1800);
const MAX_BYTES: u64 = 8 << 30;

pub(super) struct Debuginfod {
    /// Those that have not failed to answer.
    servers: Mutex<Vec<String>>,
}

impl Debuginfod {
    pub fn from_environment() -> Debuginfod {
        let urls = env::var("DEBUGINFOD_URLS").unwrap_or_default();
        let servers = urls
            .split_whitespace()
            .filter(|url| url.starts_with("http"))
            .map(|url| url.trim_end_matches('/').to_owned());
        Debuginfod { servers: Mutex::new(servers.collect()) }
    }

    /// `kind` is `executable` or `debuginfo`. What is in the cache is used with or without servers.
    pub fn get(&self, id: &[u8], kind: &str) -> Option<Elf> {
        let path = cache()?.join(hex(id)).join(kind);
        Elf::open(&path).filter(|elf| elf.has_build_id(id)).or_else(|| {
            let servers = self.servers.lock().ok()?.clone();
            servers.iter().find_map(|server| self.download(server, id, kind, &path))
        })
    }

    fn download(&self, server: &str, id: &[u8], kind: &str, path: &Path) -> Option<Elf> {
        let config = ureq::Agent::config_builder()
            .tls_config(ureq::tls::TlsConfig::builder().root_certs(ureq::tls::RootCerts::PlatformVerifier).build())
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_recv_response(Some(ANSWER_TIMEOUT))
            .timeout_recv_body(Some(DOWNLOAD_TIMEOUT));
        let response = match config.build().new_agent().get(format!("{server}/buildid/{}/{kind}", hex(id))).call() {
            Ok(response) => response,
            Err(ureq::Error::StatusCode(_)) => return None,
            Err(_) => {
                self.servers.lock().ok()?.retain(|other| other != server);
                return None;
            }
        };
        std::fs::create_dir_all(path.parent()?).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent()?).ok()?;
        io::copy(&mut response.into_body().into_reader().take(MAX_BYTES), &mut file).ok()?;
        Elf::open(file.path()).filter(|elf| elf.has_build_id(id))?;
        file.persist(path).ok()?;
        Elf::open(path)
    }
}

fn cache() -> Option<PathBuf> {
    let base = || env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    env::var_os("DEBUGINFOD_CACHE_PATH").map(PathBuf::from).or_else(|| Some(base()?.join("debuginfod_client")))
}

//! `tracelake cluster`.

use std::net::SocketAddr;

use clap::Subcommand;
use tracelake_queries::cluster;

use crate::block_on;
use crate::error::{Error, Result};
use crate::output::say;

#[derive(Subcommand)]
pub enum Role {
    /// Take queries, and hand their parts to executors
    Scheduler {
        /// Anyone who can reach it can read what the executors can
        #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:50050")]
        listen: SocketAddr,
        /// What the executors call this machine [default: the address]
        #[arg(long, value_name = "HOST")]
        name: Option<String>,
    },
    /// Run the parts of queries
    Executor {
        #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:50050")]
        scheduler: String,
        /// It takes the next port too
        #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:50051")]
        listen: SocketAddr,
        /// What the others call this machine [default: the address]
        #[arg(long, value_name = "HOST")]
        name: Option<String>,
        /// The most parts at once [default: the number of cores]
        #[arg(long, value_name = "N")]
        tasks: Option<usize>,
    },
}

pub fn run(role: Role) -> Result<()> {
    let (Role::Scheduler { listen, name } | Role::Executor { listen, name, .. }) = &role;
    let (listen, name) = (*listen, name.clone().unwrap_or_else(|| listen.ip().to_string()));
    say(&format!("listening on {listen}"));
    Ok(match role {
        Role::Scheduler { .. } => block_on(cluster::scheduler(listen, name)),
        Role::Executor { scheduler, tasks, .. } => {
            let scheduler =
                scheduler.rsplit_once(':').and_then(|(host, port)| Some((host.to_owned(), port.parse().ok()?)));
            let scheduler = scheduler.ok_or_else(|| Error::Usage("give --scheduler as HOST:PORT".to_owned()))?;
            block_on(cluster::executor(listen, name, scheduler, tasks))
        }
    }?)
}

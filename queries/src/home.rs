//! Where a result or a lake of results is kept: in a folder, or in a bucket.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fmt, fs};

use futures::{StreamExt, TryStreamExt, stream};
use rayon::prelude::*;
use tracelake_schema::Manifest;

use crate::bucket::{Bucket, REQUESTS_AT_ONCE};
use crate::{Error, Result};

/// In a lake, other engines find each run's labels in this file.
pub const LAKE_LABELS: &str = "runs.parquet";
/// With this, other engines take a run's folder for a partition.
const RUN_PREFIX: &str = "run=";

#[derive(Clone, Debug)]
pub enum Home {
    Folder(PathBuf),
    Bucket(Bucket),
}

impl Home {
    pub fn of(path: &Path) -> Result<Home> {
        match path.to_str().filter(|text| text.starts_with("s3://")) {
            Some(url) => Ok(Home::Bucket(Bucket::from_str(url)?)),
            None => Ok(Home::Folder(path.to_owned())),
        }
    }

    fn join(&self, name: &str) -> Result<Home> {
        Ok(match self {
            Home::Folder(folder) => Home::Folder(folder.join(name)),
            Home::Bucket(bucket) => Home::Bucket(bucket.join(name)?),
        })
    }

    /// Within this lake.
    pub fn of_run(&self, name: &str) -> Result<Home> {
        let encoded: String = url::form_urlencoded::byte_serialize(name.as_bytes()).collect();
        self.join(&format!("{RUN_PREFIX}{}", encoded.replace('+', "%20")))
    }

    pub async fn manifest(&self) -> Result<Option<Manifest>> {
        match self {
            Home::Folder(folder) => Ok(Manifest::read(folder)?),
            Home::Bucket(bucket) => Ok(bucket.manifest().await?.map(|(manifest, _)| manifest)),
        }
    }

    /// The names in it, but for hidden ones. None if there is no such folder.
    pub async fn entries(&self) -> Result<Vec<String>> {
        let mut names = match self {
            Home::Folder(folder) => fs::read_dir(folder)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name().display().to_string())
                .collect(),
            Home::Bucket(bucket) => bucket.entries().await?,
        };
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        Ok(names)
    }

    pub async fn is_lake_or_vacant(&self) -> Result<bool> {
        let names = self.entries().await?;
        Ok(names.is_empty() || names.iter().any(|name| name == LAKE_LABELS || name.starts_with(RUN_PREFIX)))
    }

    /// The runs of this lake, by name.
    pub async fn runs(&self) -> Result<Vec<(String, Home, Result<Manifest>)>> {
        let mut homes = Vec::new();
        for entry in self.entries().await?.iter().filter(|entry| entry.starts_with(RUN_PREFIX)) {
            let name = url::form_urlencoded::parse(entry.as_bytes()).map(|(_, name)| name).collect::<String>();
            homes.push((name, self.join(entry)?));
        }
        let manifests: Vec<_> = match self {
            Home::Folder(_) => homes.par_iter().map(|(_, home)| futures::executor::block_on(home.manifest())).collect(),
            Home::Bucket(_) => {
                let reads: Vec<_> = homes.iter().map(|(_, home)| home.manifest()).collect();
                stream::iter(reads).buffered(REQUESTS_AT_ONCE).map(Ok::<_, Error>).try_collect().await?
            }
        };
        // In a bucket, a run's files come before its manifest does.
        let whole =
            homes.into_iter().zip(manifests).filter_map(|((name, home), found)| Some((name, home, found.transpose()?)));
        Ok(whole.collect())
    }
}

impl fmt::Display for Home {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Home::Folder(folder) => folder.display().fmt(out),
            Home::Bucket(bucket) => bucket.fmt(out),
        }
    }
}

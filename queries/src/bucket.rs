//! A result on object storage. There is no rename there, so only the manifest counts, and it is written last.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path as LocalPath, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, fs};

use datafusion::execution::object_store::ObjectStoreUrl;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3Builder;
use object_store::buffered::BufWriter;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, PutMode, RetryConfig, UpdateVersion};
use tokio::io::AsyncWriteExt;
use tracelake_schema::{DataFile, MANIFEST, Manifest};

use crate::{Error, Result};

pub(crate) const REQUESTS_AT_ONCE: usize = 16;

#[derive(Clone, Debug)]
pub struct Bucket {
    pub(crate) url: ObjectStoreUrl,
    pub(crate) store: Arc<dyn ObjectStore>,
    prefix: Path,
}

/// The result as it was when a change began.
pub struct Before(Option<(Manifest, UpdateVersion)>);

/// With the credentials and endpoint of the `AWS_` variables, or of the machine's role.
pub(crate) fn connect(url: &str) -> object_store::Result<Arc<dyn ObjectStore>> {
    let retry = RetryConfig { max_retries: 5, retry_timeout: Duration::from_secs(60), ..RetryConfig::default() };
    let is_plain_http = |name| std::env::var(name).is_ok_and(|endpoint| endpoint.starts_with("http://"));
    let builder = AmazonS3Builder::from_env().with_url(url).with_retry(retry);
    // A user who writes http:// has chosen it.
    let allows_http = ["AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"].into_iter().any(is_plain_http);
    Ok(Arc::new(if allows_http { builder.with_allow_http(true) } else { builder }.build()?))
}

impl FromStr for Bucket {
    type Err = Error;

    fn from_str(text: &str) -> Result<Bucket> {
        let path = text.trim_start_matches("s3://");
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        let url = ObjectStoreUrl::parse(format!("s3://{name}"))?;
        Ok(Bucket {
            store: connect(url.as_str())?,
            url,
            prefix: Path::parse(prefix).map_err(object_store::Error::from)?,
        })
    }
}

impl fmt::Display for Bucket {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.url, self.prefix)
    }
}

impl Bucket {
    fn path(&self, name: &str) -> Result<Path> {
        Ok(Path::parse(format!("{}/{name}", self.prefix)).map_err(object_store::Error::from)?)
    }

    pub(crate) fn path_of(&self, file: &DataFile) -> Result<Path> {
        self.path(&format!("{}/{}", file.table, file.name))
    }

    pub(crate) fn join(&self, name: &str) -> Result<Bucket> {
        Ok(Bucket { prefix: self.path(name)?, ..self.clone() })
    }

    pub(crate) async fn entries(&self) -> Result<Vec<String>> {
        let listing = self.store.list_with_delimiter(Some(&self.prefix)).await?;
        let paths =
            listing.common_prefixes.into_iter().chain(listing.objects.into_iter().map(|object| object.location));
        Ok(paths.filter(|path| *path != self.prefix).filter_map(|path| path.filename().map(str::to_owned)).collect())
    }

    pub(crate) async fn manifest(&self) -> Result<Option<(Manifest, UpdateVersion)>> {
        let found = match self.store.get(&self.path(MANIFEST)?).await {
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            found => found?,
        };
        let version = UpdateVersion { e_tag: found.meta.e_tag.clone(), version: found.meta.version.clone() };
        Ok(Manifest::parse(&found.bytes().await?, LocalPath::new(&self.to_string()))?
            .map(|manifest| (manifest, version)))
    }

    pub async fn write(&self, name: &str, content: Vec<u8>) -> Result<()> {
        Ok(self.store.put(&self.path(name)?, content.into()).await.map(drop)?)
    }

    pub async fn delete(&self, name: &str) -> Result<()> {
        Ok(self.store.delete(&self.path(name)?).await?)
    }

    /// Begins a change. With a folder, the result is copied there, to be added to.
    pub async fn check_out(&self, folder: Option<&LocalPath>) -> Result<Before> {
        let before = self.manifest().await?;
        // Files in the tables' folders are what a writer left that did not finish.
        let is_table = |name: &String| tracelake_schema::tables::find(name).is_some() || name.starts_with("ftrace.");
        if before.is_none() && !self.entries().await?.iter().all(is_table) {
            return Err(tracelake_schema::Error::Occupied(self.to_string().into()).into());
        }
        if let Some(((manifest, _), folder)) = before.as_ref().zip(folder) {
            let downloads: Vec<_> = manifest.files.iter().map(|file| self.download(file, file.path(folder))).collect();
            stream::iter(downloads).buffer_unordered(REQUESTS_AT_ONCE).try_collect::<()>().await?;
            fs::write(folder.join(MANIFEST), manifest.to_json())?;
        }
        Ok(Before(before))
    }

    async fn download(&self, file: &DataFile, to: PathBuf) -> Result<()> {
        to.parent().map(fs::create_dir_all).transpose()?;
        let (mut parts, mut copy) = (self.store.get(&self.path_of(file)?).await?.into_stream(), fs::File::create(to)?);
        while let Some(part) = parts.try_next().await? {
            std::io::Write::write_all(&mut copy, &part)?;
        }
        Ok(())
    }

    /// Makes the result in `folder` the bucket's, unless another writer has changed that since `before`.
    pub async fn check_in(&self, folder: &LocalPath, mut manifest: Manifest, Before(before): Before) -> Result<()> {
        let (old, version) = before.map_or((Vec::new(), None), |(manifest, version)| (manifest.files, Some(version)));
        let mut outdated: HashMap<_, _> =
            old.iter().map(|file| ((file.table.clone(), file.name.clone()), file)).collect();
        // Two writers number their files alike, and the one that loses must not overwrite the other's.
        let (token, mut new) = (RandomState::new().hash_one(0), Vec::new());
        for file in &mut manifest.files {
            if outdated.remove(&(file.table.clone(), file.name.clone())).is_none() {
                let local = file.path(folder);
                file.name = format!("{token:016x}-{}", file.name);
                new.push((local, self.path_of(file)?));
            }
        }
        let uploads: Vec<_> = new.iter().map(|(local, path)| self.upload(local, path)).collect();
        stream::iter(uploads).buffer_unordered(REQUESTS_AT_ONCE).try_collect::<()>().await?;
        let mode = version.map_or(PutMode::Create, PutMode::Update);
        match self.store.put_opts(&self.path(MANIFEST)?, manifest.to_json().into(), mode.into()).await {
            // A retry of a write that went through is refused too.
            Err(object_store::Error::AlreadyExists { .. } | object_store::Error::Precondition { .. })
                if self.manifest().await?.is_none_or(|(found, _)| found != manifest) =>
            {
                self.remove(new.into_iter().map(|(_, path)| path).collect()).await;
                return Err(Error::Overtaken(self.to_string()));
            }
            Err(object_store::Error::AlreadyExists { .. } | object_store::Error::Precondition { .. }) | Ok(_) => {}
            Err(cause) => return Err(cause.into()),
        }
        self.remove(outdated.values().map(|file| self.path_of(file)).collect::<Result<_>>()?).await;
        Ok(())
    }

    async fn upload(&self, local: &LocalPath, path: &Path) -> Result<()> {
        let mut object = BufWriter::new(self.store.clone(), path.clone()).with_max_concurrency(2);
        tokio::io::copy(&mut tokio::fs::File::open(local).await?, &mut object).await?;
        Ok(object.shutdown().await?)
    }

    /// A file that no manifest lists does no harm, so a failure here is none.
    async fn remove(&self, paths: Vec<Path>) {
        self.store.delete_stream(stream::iter(paths).map(Ok).boxed()).count().await;
    }
}

use datafusion::error::DataFusionError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", describe(.0))]
    Sql(#[from] DataFusionError),
    /// In the user's SQL, with the place marked.
    #[error("{0}")]
    Mistake(String),
    #[error("a query cannot change a result or write files; use -o FILE to save its rows")]
    ReadOnly,
    #[error("the query is past the limit of {0} KiB")]
    QueryTooLong(usize),
    /// The user asked for something that the report does not have.
    #[error("{report} has no {what} `{given}`; {}", if .known.is_empty() { "it has none".to_owned() } else { format!("it has {}", .known.join(", ")) })]
    Unknown { report: &'static str, what: &'static str, given: String, known: Vec<String> },
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Result(#[from] tracelake_schema::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("{0}; the AWS_ variables give the credentials, region and endpoint")]
    Storage(#[from] object_store::Error),
    #[error("{0}: another writer changed it meanwhile, so nothing was written; run this again")]
    Overtaken(String),
}

impl Error {
    pub fn is_usage(&self) -> bool {
        matches!(self, Error::Unknown { .. } | Error::Usage(_))
    }
}

impl From<datafusion::arrow::error::ArrowError> for Error {
    fn from(error: datafusion::arrow::error::ArrowError) -> Error {
        Error::Sql(error.into())
    }
}

pub(crate) fn describe(error: &DataFusionError) -> String {
    match error.find_root() {
        DataFusionError::ResourcesExhausted(_) => {
            "this needs more memory than --memory allows, for a step that cannot spill; raise that, or give a --time-filter".to_owned()
        }
        DataFusionError::External(cause) => cause.to_string(),
        root => root.strip_backtrace().replace("datafusion.public.", "").replace("'datafusion.", "'"),
    }
}

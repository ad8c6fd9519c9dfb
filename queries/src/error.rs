use datafusion::error::DataFusionError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", describe(.0))]
    Sql(#[from] DataFusionError),
    #[error("a query cannot change a result or write files; use -o FILE to save its rows")]
    ReadOnly,
    #[error("the query is past the limit of {0} KiB")]
    QueryTooLong(usize),
    /// The user asked for something that the report does not have.
    #[error("{report} has no {what} `{given}`; {}", if .known.is_empty() { "it has none".to_owned() } else { format!("it has {}", .known.join(", ")) })]
    Unknown { report: &'static str, what: &'static str, given: String, known: Vec<&'static str> },
    #[error("{0}")]
    Usage(String),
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

fn describe(error: &DataFusionError) -> String {
    let message = error.find_root().strip_backtrace().replace("datafusion.public.", "").replace("'datafusion.", "'");
    match message.contains("table '") && message.contains("not found") {
        true => format!("{message}; SHOW TABLES lists the tables and views"),
        false => message,
    }
}

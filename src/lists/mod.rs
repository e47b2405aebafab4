//! The lists that users bring: URLs, agents and hosts, as lines, CSV, JSON Lines or Parquet.

mod agents;
mod host_column;
mod hosts;
mod labels;
mod list;
mod numbers;
mod paths;
mod url_column;
mod url_indexes;
mod urls;

pub use agents::{agents, near_misses};
pub use hosts::{HostColumns, HostList, HostRow, MOST_STRATA};
pub use labels::Labels;
pub use list::{List, Shape, lines};
pub use numbers::{weight_in, weight_of, weight_units};
pub use paths::{ListedPath, Paths};
pub use url_column::find as find_url_column;
pub use urls::{UrlList, UrlOptions, UrlRow, url_in};

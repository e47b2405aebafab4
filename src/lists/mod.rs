//! The lists that users bring: URLs, agents and hosts, as lines, CSV, JSON Lines or Parquet.

mod agents;
mod host_column;
mod hosts;
mod list;
mod numbers;
mod paths;
mod url_column;
mod url_indexes;
mod urls;

pub use agents::{agents, near_misses};
pub use hosts::{HostColumns, HostList, HostRow};
pub use list::lines;
pub use paths::{ListedPath, Paths};
pub use urls::{UrlList, UrlOptions, UrlRow};

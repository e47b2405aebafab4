//! The lists that users bring: URLs, agents and hosts, as lines, CSV or Parquet.

mod agents;
mod catalogue;
mod hosts;
mod list;
mod numbers;
mod url_column;
mod urls;

pub use agents::{Crawler, crawlers, refuse_header};
pub use catalogue::{SETS, catalogue};
pub use hosts::{HostList, Listed};
pub use list::lines;
pub use urls::{Paths, UrlList, UrlRow};

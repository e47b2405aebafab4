//! Signals: lines that state a preference about the use of content, such as AI training, and not about crawling.

mod line;
mod statements;
mod uses;

pub use line::{KEYS, parse};
pub use statements::{Statement, statements};
pub use uses::{Preferences, Use};

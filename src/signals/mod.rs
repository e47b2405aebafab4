//! Signals: lines that state a preference about the use of content, such as AI training, and not about crawling.

mod line;
mod statements;

pub use line::{KEYS, parse};
pub use statements::{Scope, Statement, statements};

//! The one evaluator: from what an origin answered to typed answers about its host and its URLs. It knows no output format.

mod evaluation;
mod evaluator;
mod opt_outs;
mod paths;
mod questions;
mod urls;

pub use evaluation::{Basis, Evaluation, HostAnswer, Needs};
pub use evaluator::{Evaluated, Evaluator, Evaluators};
pub use opt_outs::{KeepOptions, OptOutMatcher, Reason, Unknown};
pub use paths::TriedPaths;
pub use questions::{Forbidden, Questions};
pub use urls::{UrlAnswer, UrlMatcher};

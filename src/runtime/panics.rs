//! Survives a panic in a library that we feed with untrusted files.

use std::{cell::Cell, panic};

thread_local!(static IS_EXPECTED: Cell<bool> = const { Cell::new(false) });

/// Runs `work`, and returns `None` if it panics.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    let outer = IS_EXPECTED.replace(true);
    let result = panic::catch_unwind(panic::AssertUnwindSafe(work));
    IS_EXPECTED.set(outer);
    result.ok()
}

/// Tells a panic hook that `catch_panic` will handle this thread's panic. The hook belongs to the program, so the
/// library never sets one.
pub fn is_panic_expected() -> bool {
    IS_EXPECTED.get()
}

//! Tests through the two interfaces that users have: the command and the library.

mod command_line;
mod containers;
mod damage;
mod diff;
mod docs;
mod explain;
mod filter;
mod history;
mod lists;
mod outcomes;
mod plans;
mod properties;
mod remote;
mod research;
mod results;
mod snapshots;
mod support;
mod tables;
mod verdicts;
mod violations;
mod warc;

//! The `robocensus` command.

/// Blocks are made on one thread and freed on another, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    robocensus::run_command_line(std::env::args_os()).into()
}

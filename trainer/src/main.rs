//! Runs the command, and turns its error into one line and an exit status.

use std::{io, process::ExitCode};

use byteglot::commands::{Cli, UsageError};
use clap::Parser;

// Training frees and allocates megabytes at every operation, which the system allocator hands
// back to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Err(error) = Cli::parse().run() else { return ExitCode::SUCCESS };
    let mut io_errors = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    if io_errors.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        // The reader has all it wanted, as `head` does.
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error:#}");
    if error.is::<UsageError>() { ExitCode::from(2) } else { ExitCode::FAILURE }
}

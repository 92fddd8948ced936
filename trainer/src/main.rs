//! Runs the command, and turns its error into one line and an exit status.

use std::{io, process::ExitCode};

use byteglot::commands::{Cli, UsageError};
use clap::Parser;

// Training frees and allocates megabytes at every operation, which the system allocator hands
// back to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A step frees and takes back most of its memory. By default mimalloc returns some of it to the
/// kernel in between, which then spends up to a tenth of the run clearing it.
fn keep_freed_memory() {
    // SAFETY: it sets one integer, before any other thread exists.
    unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, 30_000) };
}

fn main() -> ExitCode {
    keep_freed_memory();
    // Windows' shells leave `*.eaf` for the program to expand.
    let Err(error) = Cli::parse_from(wild::args_os()).run() else { return ExitCode::SUCCESS };
    let mut io_errors = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    if io_errors.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        // The reader has all it wanted, as `head` does.
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error:#}");
    if error.is::<UsageError>() { ExitCode::from(2) } else { ExitCode::FAILURE }
}

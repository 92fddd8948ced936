//! `cargo xtask`: everything that takes more than a plain cargo command.

mod check;
mod dist;
mod dot_products;
mod notices;
mod serve;
mod setup;
mod shell;
mod wasm;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Sets up, builds, serves, tests and packs byteglot.
///
/// Tools and wasm builds are kept in BYTEGLOT_CACHE, by default a folder in the user's cache.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Build the page, serve it on loopback and print its address.
    Serve(serve::Args),
    /// Run the linters and the tests, browser tests included.
    Test(check::Args),
    /// Write the site, the one-file page, the npm package and the command's archive to dist/.
    Dist(dist::Args),
    /// Only compile wasm builds into web/generated/.
    Wasm {
        #[arg(required = true)]
        builds: Vec<wasm::Build>,
    },
}

fn run(task: Task) -> Result<()> {
    match task {
        Task::Serve(args) => serve::run(args),
        Task::Test(args) => check::run(args),
        Task::Dist(args) => dist::run(args),
        Task::Wasm { builds } => builds.into_iter().try_for_each(wasm::Build::compile),
    }
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

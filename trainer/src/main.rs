//! The `byteglot` command.

use clap::Parser;

/// Train and run offline translators for languages that have little data.
#[derive(Parser)]
#[command(version)]
struct Cli {}

fn main() {
    Cli::parse();
}

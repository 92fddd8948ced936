//! `byteglot experiment`: runs a grid of recipes and seeds.

use std::{io::Write, path::PathBuf};

use anyhow::Result;

use super::train;
use crate::{
    device::DeviceArgs,
    experiment::{Experiment, Size, Worker},
};

#[derive(clap::Args)]
pub struct Args {
    /// The systems to compare, their seeds and their test sets
    #[arg(value_name = "GRID.toml")]
    grid: PathBuf,
    /// Where relative corpus paths start [default: the grid's folder]
    #[arg(long, value_name = "FOLDER")]
    corpora: Option<PathBuf>,
    /// For the tables, the plot and each job's files. Grids may share it, and so their models
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    #[arg(long, value_enum, default_value_t = Size::Full)]
    size: Size,
    /// Run only this job, as one task of a job array
    #[arg(long, value_name = "N", group = "part")]
    job: Option<usize>,
    /// Run nothing; print each job's number, state and name, and the jobs that it needs
    #[arg(long, group = "part")]
    list: bool,
    /// Run nothing; write the tables and the plot of what is finished
    #[arg(long, group = "part")]
    report: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.device.start_threads()?;
    let corpora = args.corpora.clone().unwrap_or_else(|| args.grid.with_file_name(""));
    let experiment = Experiment::open(&args.grid, args.size, &corpora, &args.out)?;
    if args.list {
        return Ok(write!(std::io::stdout(), "{}", experiment.list())?);
    }
    train::pause_on_ctrl_c()?;
    let worker = Worker {
        train: &|job| train::train(train::Args::of_job(job, &corpora, &args.device)),
        device: &args.device,
    };
    match args.job {
        Some(number) => return experiment.run_one(number, &worker),
        None if args.report => {}
        None => experiment.run_all(&worker)?,
    }
    Ok(write!(std::io::stdout(), "{}", experiment.report()?)?)
}

//! `byteglot train`

pub mod expand;
mod plan;
mod recipe;
mod texts;
mod verdict;

use std::{
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use byteglot_burn::train::Hardware;
use byteglot_core::{
    cpu::CpuEngine,
    file::{MAX_MEMBERS, Model},
};

use self::{plan::Plan, texts::TextArgs, verdict::Before};
use crate::{
    device::DeviceArgs,
    evaluate::{self, Evaluation},
    experiment::TrainCommand,
    models,
    recipe::Recipe,
    report::Sample,
    train::{PAUSE, Run, Settings},
};

#[derive(Default, clap::Args)]
pub struct Args {
    #[command(flatten)]
    texts: TextArgs,
    /// The model to write. Checkpoints, metrics and a report go in the folder FILE.run
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// A name from `byteglot recipes`, or a TOML file. With one, --data trains only from --from into --to
    #[arg(long, value_name = "NAME|FILE")]
    recipe: Option<PathBuf>,
    /// Train --data in both directions, even with a recipe
    #[arg(long)]
    both_ways: bool,
    /// Go on from a model file, or from `default`
    #[arg(long, value_name = "MODEL")]
    init: Option<PathBuf>,
    /// The model whose translations a recipe such as `distil` learns from
    #[arg(long, value_name = "MODEL")]
    teacher: Option<PathBuf>,
    /// Wall clock for the whole run, all members together
    #[arg(long, value_name = "N", group = "length")]
    minutes: Option<f64>,
    /// Steps for each member
    #[arg(long, value_name = "N", group = "length", value_parser = clap::value_parser!(u64).range(1..))]
    steps: Option<u64>,
    /// Passes over the data for each member
    #[arg(long, value_name = "N", group = "length")]
    epochs: Option<f64>,
    /// Members of the ensemble, each under its own permutation [default: 1]
    #[arg(long, value_name = "N")]
    members: Option<usize>,
    /// The number of the first member, for members that are trained apart and then merged
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=MAX_MEMBERS as i64))]
    first_member: u8,
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Save f32 weights, four times the size, for further training or for comparison
    #[arg(long)]
    full_precision: bool,

    /// Save and stop after this long, as Ctrl-C does. The same command goes on later
    #[arg(long, value_name = "MINUTES", value_parser = minutes)]
    pause_after: Option<Duration>,
    /// The same, after this many more steps
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pause_after_steps: Option<u64>,
    /// Replace an existing --out, and discard a different run's checkpoints
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

fn minutes(text: &str) -> Result<Duration, &'static str> {
    let minutes = text.parse::<f64>().ok().filter(|minutes| (0.0..=1e6).contains(minutes));
    Ok(Duration::from_secs_f64(60.0 * minutes.ok_or("it must be from 0 to a million")?))
}

pub fn run(args: Args) -> Result<()> {
    args.device.start_threads()?;
    train(args)
}

/// Once the process's threads are started. An experiment calls it for each of its models.
pub(super) fn train(args: Args) -> Result<()> {
    let started = Instant::now();
    let mut init = args.init.as_deref().map(|path| models::open(Some(path))).transpose()?;
    let plan = args.plan(init.as_ref())?;
    plan.notes.iter().for_each(|note| eprintln!("{note}"));
    eprintln!("{}", plan.dataset.cleaning.to_string().trim_end());
    let devices = args.devices(&plan.recipe)?;
    let before = Before::measure(&args, &plan, init.as_ref())?;
    let Plan { mut recipe, dataset, .. } = plan;
    let subwords = crate::subwords::prepare(&mut recipe, &dataset, &mut init)?;

    let settings = Settings {
        out: &args.out,
        init,
        subwords,
        devices,
        first_member: usize::from(args.first_member) - 1,
        force: args.force,
        started,
        pause_at: args.pause_after.map(|time| started + time),
        pause_after_steps: args.pause_after_steps,
    };
    let mut run = Run::open(recipe, dataset, settings)?;
    pause_on_ctrl_c()?;

    let Some(mut model) = run.train()? else {
        let folder = run.folder.file("");
        eprintln!(
            "Paused. The same command goes on from here. The members so far are in {}",
            folder.display()
        );
        let asked_for = args.pause_after.is_some() || args.pause_after_steps.is_some();
        ensure!(asked_for, "interrupted before {} was written", args.out.display());
        return Ok(());
    };
    let engine = CpuEngine::new(&model);
    let evaluations = evaluate::score_card(&mut model.header, engine, &run.dev)?;
    run.folder.write_model(&model)?;
    print_closing_report(&model, &evaluations);
    before.print_verdict(&model)?;
    eprintln!(
        "Wrote {}. Its report is {}",
        args.out.display(),
        run.folder.file("report.html").display()
    );
    Ok(())
}

/// A process can have only one handler, so later calls do nothing.
pub(super) fn pause_on_ctrl_c() -> Result<()> {
    static IS_SET: AtomicBool = AtomicBool::new(false);
    if IS_SET.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    Ok(ctrlc::set_handler(|| {
        // A second Ctrl-C does not wait. Checkpoints are replaced whole, so that is safe too.
        if PAUSE.swap(true, Ordering::Relaxed) {
            std::process::exit(1);
        }
    })?)
}

fn print_closing_report(model: &Model, evaluations: &[Evaluation]) {
    if evaluations.is_empty() {
        return;
    }
    eprintln!("\n{}", evaluate::table(&model.header.card.scores).trim_end());
    let examples_each = if evaluations.len() > 2 { 1 } else { 3 };
    for Evaluation { scores, samples, .. } in evaluations {
        for Sample { source, reference, translation } in samples.iter().take(examples_each) {
            eprintln!(
                "\n{:>9}: {source}\n{:>9}: {translation}\nreference: {reference}",
                scores.from, scores.to
            );
        }
    }
    eprintln!();
}

impl Args {
    pub(super) fn of_job(job: &TrainCommand, corpora: &Path, device: &DeviceArgs) -> Self {
        Self {
            recipe: Some(job.recipe.into()),
            texts: TextArgs { corpora: Some(corpora.into()), ..TextArgs::default() },
            init: job.init.map(Into::into),
            steps: Some(job.steps),
            first_member: job.member,
            out: job.out.into(),
            device: device.clone(),
            ..Self::default()
        }
    }

    /// One device for each member that can train at the same time. Says which they are.
    fn devices(&self, recipe: &Recipe) -> Result<Vec<Hardware>> {
        let bf16 = recipe.optimiser.bf16;
        let gpus = self.device.gpus(&recipe.model, recipe.members, bf16)?.into_iter();
        let mut devices: Vec<_> =
            gpus.map(|(name, hardware)| (format!("the GPU {name}"), hardware)).collect();
        if devices.is_empty() {
            let name = match rayon::current_num_threads() {
                1 => "the CPU, 1 thread".to_owned(),
                threads => format!("the CPU, {threads} threads"),
            };
            devices.push((name, Hardware::cpu(bf16)));
        }
        for (name, hardware) in &devices {
            eprintln!(
                "Training on {name}, in {}.",
                if hardware.is_bf16() { "bf16" } else { "f32" }
            );
        }
        Ok(devices.into_iter().map(|(_, hardware)| hardware).collect())
    }
}

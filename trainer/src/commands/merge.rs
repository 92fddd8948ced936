//! `byteglot merge`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use byteglot_core::file::{MAX_MEMBERS, Model, Precision};

use crate::{files, models};

#[derive(clap::Args)]
pub struct Args {
    /// Models of the same shape and languages
    #[arg(value_name = "MODEL", required = true)]
    models: Vec<PathBuf>,
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Save int8 weights even if every model has f32 ones
    #[arg(long)]
    int8: bool,
    /// Replace an existing --out
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<()> {
    let out = &args.out;
    files::check_new(out, args.force)?;
    let (first, others) = args.models.split_first().expect("clap requires a model");
    let mut merged = models::open(Some(first))?;
    for path in others {
        join(&mut merged, models::open(Some(path))?)
            .with_context(|| format!("cannot merge {} with {}", path.display(), first.display()))?;
    }
    if args.int8 {
        merged.header.precision = Precision::Int8;
    }
    models::save(&merged, out)?;
    eprintln!("Wrote {}, with {} members.", out.display(), merged.members.len());
    if merged.header.card.scores.is_empty() {
        eprintln!("Its card has no scores until `byteglot evaluate` adds them.");
    }
    Ok(())
}

fn join(merged: &mut Model, other: Model) -> Result<()> {
    let (header, Model { header: theirs, members }) = (&mut merged.header, other);
    ensure!(header.shape == theirs.shape, "their shapes differ");
    header.directions.retain(|direction| theirs.directions.contains(direction));
    ensure!(!header.directions.is_empty(), "they have no direction in common");
    header.languages.retain(|language| theirs.language(&language.code).is_some());
    for language in &header.languages {
        let same = theirs
            .language(&language.code)
            .is_some_and(|theirs| theirs.spelling == language.spelling);
        ensure!(same, "they spell {} differently", language.code);
    }
    let repeats = members.iter().any(|member| merged.members.contains(member));
    ensure!(
        !repeats,
        "they hold the same member; train each with its own --first-member or --seed"
    );
    merged.members.extend(members);
    ensure!(merged.members.len() <= MAX_MEMBERS, "a model holds at most {MAX_MEMBERS} members");
    if theirs.precision == Precision::Int8 {
        header.precision = Precision::Int8;
    }

    let card = &mut header.card;
    card.compute = card.compute + theirs.card.compute;
    card.inherit(theirs.card.sources, &theirs.card.licence);
    // The scores were those of one part.
    (card.scores, card.scoring) = Default::default();
    Ok(())
}

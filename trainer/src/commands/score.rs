//! `byteglot score`: chrF, chrF++ and BLEU of translations that already exist, or their
//! log-probability under a model.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use byteglot_core::{cpu::CpuEngine, text::MAX_SENTENCE_BYTES, translator::Languages};
use byteglot_formats::{Encoding, Line, TextReader, open_text};
use rayon::prelude::*;
use serde::Serialize;
use unicode_normalization::is_nfc;

use crate::models;
use crate::score::bootstrap::{self, Estimate, Estimates};
use crate::score::likelihood::Likelihood;
use crate::score::{Scores, Signatures, Statistics};

#[derive(clap::Args)]
pub struct Args {
    /// The right translations, one a line. Repeat it to give several for each sentence.
    #[arg(long, value_name = "FILE", required_unless_present = "source")]
    reference: Vec<PathBuf>,
    /// In place of references, what was translated: gives each line's log-probability under a
    /// model.
    #[arg(long, value_name = "FILE", requires_all = ["from", "to"], conflicts_with_all = ["reference", "confidence", "sentences"])]
    source: Option<PathBuf>,
    /// The model for --source [default: the one inside this command]
    #[arg(long, value_name = "FILE", requires = "source", conflicts_with = "reference")]
    model: Option<PathBuf>,
    #[arg(long, value_name = "LANGUAGE", requires = "source", conflicts_with = "reference")]
    from: Option<String>,
    #[arg(long, value_name = "LANGUAGE", requires = "source", conflicts_with = "reference")]
    to: Option<String>,
    /// The translations to score, or - for standard input. Further files are compared with the
    /// first by paired bootstrap resampling.
    #[arg(value_name = "HYPOTHESES", default_value = "-")]
    hypotheses: Vec<PathBuf>,
    /// Score each line too.
    #[arg(long)]
    sentences: bool,
    /// Give 95% confidence intervals, even for one file.
    #[arg(long)]
    confidence: bool,
    /// The files' encoding.
    #[arg(long, value_name = "NAME", default_value = "utf-8")]
    encoding: Encoding,
    /// Print a JSON object, or a list of them for several files.
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct System {
    file: String,
    #[serde(flatten)]
    scores: Scores,
    signatures: Signatures,
    #[serde(skip_serializing_if = "Option::is_none")]
    bootstrap: Option<Estimates>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sentences: Option<Vec<Scores>>,
}

#[derive(Serialize)]
struct Likelihoods {
    file: String,
    #[serde(flatten)]
    total: Likelihood,
    sentences: Vec<Option<Likelihood>>,
}

pub fn run(args: Args) -> Result<()> {
    match (&args.source, &args.from, &args.to) {
        (Some(source), Some(from), Some(to)) => under_model(&args, source, from, to),
        _ => against_references(&args),
    }
}

fn against_references(args: &Args) -> Result<()> {
    let statistics = count(args)?;
    let resample = args.confidence || statistics.len() > 1;
    let estimates = if resample { bootstrap::compare(&statistics) } else { Vec::new() };
    let systems: Vec<System> = (statistics.iter().enumerate())
        .map(|(index, lines)| System {
            file: name(&args.hypotheses[index]),
            scores: lines.iter().sum::<Statistics>().scores(),
            signatures: Signatures::new(args.reference.len()),
            bootstrap: estimates.get(index).copied(),
            sentences: args
                .sentences
                .then(|| lines.iter().map(Statistics::sentence_scores).collect()),
        })
        .collect();

    if args.json {
        return print_json(&systems);
    }
    let mut out = std::io::stdout().lock();
    Ok(systems.iter().try_for_each(|system| print(&mut out, system))?)
}

/// One line out for each line in, with two columns for each file.
fn under_model(args: &Args, source: &PathBuf, from: &str, to: &str) -> Result<()> {
    let paths: Vec<&PathBuf> = [source].into_iter().chain(&args.hypotheses).collect();
    let files = read_aligned(&paths, args.encoding)?;
    let model = models::open(args.model.as_deref())?;
    let (languages, engine) = (Languages::new(&model.header), CpuEngine::new(&model));
    let [from, to] = [languages.find(from)?, languages.find(to)?];
    let is_trained = model.header.directions.contains(&(from.code.clone(), to.code.clone()));
    ensure!(is_trained, "the model was not trained from {} to {}", from.code, to.code);

    let mut systems = Vec::new();
    for (path, targets) in paths.iter().zip(&files).skip(1) {
        let sentences = Likelihood::of_each(&engine, &files[0], targets, [from, to])?;
        let (file, total) = (name(path), Likelihood::total(&sentences));
        if let Some(first) = sentences.iter().position(Option::is_none) {
            eprintln!(
                "warning: {file}: no score for {} of the lines, from line {}: a side has no letters, or over {MAX_SENTENCE_BYTES} bytes",
                sentences.iter().filter(|line| line.is_none()).count(),
                first + 1
            );
        }
        eprintln!(
            "{file}: log-probability {:.2} in all, {:.4} for each byte",
            total.log_probability, total.per_byte
        );
        systems.push(Likelihoods { file, total, sentences });
    }
    if args.json {
        return print_json(&systems);
    }
    let mut out = std::io::stdout().lock();
    for line in 0..files[0].len() {
        let cells = systems.iter().map(|system| match system.sentences[line] {
            Some(Likelihood { log_probability, per_byte, .. }) => {
                format!("{log_probability:.4}\t{per_byte:.4}")
            }
            None => "\t".into(),
        });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("\t"))?;
    }
    Ok(())
}

fn print_json(systems: &[impl Serialize]) -> Result<()> {
    let json = match systems {
        [system] => serde_json::to_string_pretty(system)?,
        _ => serde_json::to_string_pretty(systems)?,
    };
    Ok(writeln!(std::io::stdout(), "{json}")?)
}

/// The statistics of each line of each file of hypotheses.
fn count(args: &Args) -> Result<Vec<Vec<Statistics>>> {
    let paths: Vec<&PathBuf> = args.reference.iter().chain(&args.hypotheses).collect();
    let files = read_aligned(&paths, args.encoding)?;
    let is_composed = |lines: &[String]| lines.iter().all(|line| is_nfc(line));
    for (path, lines) in paths.iter().zip(&files) {
        if is_composed(lines) != is_composed(&files[0]) {
            let (this, first) = (name(path), name(paths[0]));
            let effect = "the same letter may not match; convert both to Unicode's form NFC";
            eprintln!("warning: {this} and {first} store accents differently, so {effect}");
        }
    }

    let (references, systems) = files.split_at(args.reference.len());
    let count_line = |(index, hypothesis): (usize, &String)| {
        let wanted: Vec<&str> = references.iter().map(|lines| lines[index].as_str()).collect();
        Statistics::of(hypothesis, &wanted)
    };
    Ok(systems.iter().map(|lines| lines.par_iter().enumerate().map(count_line).collect()).collect())
}

/// Files that have as many lines as each other.
fn read_aligned(paths: &[&PathBuf], encoding: Encoding) -> Result<Vec<Vec<String>>> {
    let mut files = paths.iter().map(|path| read(path, encoding)).collect::<Result<Vec<_>>>()?;
    let length = files.iter().map(Vec::len).min().unwrap_or(0);
    // Editors leave blank lines at the end of a file.
    for lines in files.iter_mut().filter(|lines| lines[length..].concat().trim().is_empty()) {
        lines.truncate(length);
    }
    for (path, lines) in paths.iter().zip(&files) {
        let (this, first) = (name(path), name(paths[0]));
        ensure!(!lines.is_empty(), "{this} is empty");
        let (found, wanted) = (lines.len(), files[0].len());
        ensure!(found == wanted, "{this} has {found} lines but {first} has {wanted}");
    }
    Ok(files)
}

fn read(path: &Path, encoding: Encoding) -> Result<Vec<String>> {
    let lines: Result<Vec<Line>, _> = if path == Path::new("-") {
        TextReader::new(std::io::stdin(), encoding).named(name(path)).collect()
    } else {
        open_text(path, encoding)?.collect()
    };
    Ok(lines?.into_iter().map(|line| line.text).collect())
}

fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

fn print(out: &mut impl Write, system: &System) -> std::io::Result<()> {
    let System { file, scores, signatures, bootstrap, sentences } = system;
    writeln!(out, "{file}")?;
    if let Some(sentences) = sentences {
        writeln!(out, "    line    chrF  chrF++    BLEU")?;
        for (line, Scores { chrf, chrf_plus_plus, bleu, .. }) in (1..).zip(sentences) {
            writeln!(out, "{line:8}{chrf:8.2}{chrf_plus_plus:8.2}{bleu:8.2}")?;
        }
    }
    let metrics = [
        ("chrF", scores.chrf, bootstrap.map(|all| all.chrf), &signatures.chrf),
        (
            "chrF++",
            scores.chrf_plus_plus,
            bootstrap.map(|all| all.chrf_plus_plus),
            &signatures.chrf_plus_plus,
        ),
        ("BLEU", scores.bleu, bootstrap.map(|all| all.bleu), &signatures.bleu),
    ];
    for (metric, score, estimate, signature) in metrics {
        let trust = match estimate {
            Some(Estimate { margin, p_value: Some(p), .. }) => {
                format!(" ± {margin:.2} (p = {p:.3})")
            }
            Some(Estimate { margin, p_value: None, .. }) => format!(" ± {margin:.2}"),
            None => String::new(),
        };
        writeln!(out, "  {metric:7}{score:6.2}{trust}  {signature}")?;
        if let Some(Estimate { difference: Some(lead), interval: Some([low, high]), .. }) = estimate
        {
            writeln!(out, "{lead:+15.2} on the first file, 95% from {low:+.2} to {high:+.2}")?;
        }
    }
    writeln!(out, "  {:7}{:6.2}  of the references' characters", "length", scores.length_ratio)
}

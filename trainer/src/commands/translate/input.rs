//! Reads lines in batches: large ones from a file, and at once from someone who is typing.

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use anyhow::{Result, anyhow};
use byteglot_core::text::continue_paragraph;
use byteglot_core::translator::{AUTO, Languages, Options, Term};
use byteglot_formats::{
    Encoding, Error, ErrorKind, Line, Pair, TextReader, open_text, read_glossary,
};

/// Enough sentences to sort by length and keep every core busy.
const BATCH_BYTES: usize = 48 << 10;
const BATCH_LINES: usize = 1024;
/// A batch goes ahead without the lines that take longer than this to come.
const PATIENCE: Duration = Duration::from_millis(3);
/// With `--wrapped`, a text with no blank line is still not held whole.
const LONGEST_PARAGRAPH_BYTES: usize = 1 << 20;

/// Lines in order. Those before a fault in the input come out before its error.
pub struct Batches {
    lines: Receiver<Result<Line, Error>>,
    fault: Option<Error>,
}

impl Batches {
    pub fn open(path: &Path, encoding: Encoding, wrapped: bool) -> Result<Batches> {
        let reader = if path == Path::new("-") {
            if io::stdin().is_terminal() {
                eprintln!("Type a line to translate it. Ctrl+C ends.");
            }
            let input: Box<dyn Read + Send> = Box::new(io::stdin());
            TextReader::new(input, encoding).named("standard input")
        } else {
            open_text(path, encoding)?
        };
        let (sender, lines) = mpsc::sync_channel(BATCH_LINES);
        std::thread::spawn(move || send_lines(reader, wrapped, &sender));
        Ok(Batches { lines, fault: None })
    }
}

/// Returns `None` once nobody is listening.
fn send_lines(
    reader: impl Iterator<Item = Result<Line, Error>>,
    wrapped: bool,
    sender: &SyncSender<Result<Line, Error>>,
) -> Option<()> {
    let mut paragraph: Option<Line> = None;
    for line in reader {
        if let (Some(open), Ok(line)) = (&mut paragraph, &line)
            && open.text.len() < LONGEST_PARAGRAPH_BYTES
            && continue_paragraph(&mut open.text, &line.text)
        {
            open.ending = line.ending;
            continue;
        }
        if let Some(finished) = paragraph.take() {
            sender.send(Ok(finished)).ok()?;
        }
        match line {
            Ok(line) if wrapped && !line.text.trim().is_empty() => paragraph = Some(line),
            line => sender.send(line).ok()?,
        }
    }
    sender.send(Ok(paragraph?)).ok()
}

impl Iterator for Batches {
    type Item = Result<Vec<Line>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while self.fault.is_none() && bytes < BATCH_BYTES && batch.len() < BATCH_LINES {
            let next = match batch.len() {
                0 => self.lines.recv().ok(),
                // A lone line is probably someone waiting, and the wait would outlast its translation.
                1 => self.lines.try_recv().ok(),
                _ => self.lines.recv_timeout(PATIENCE).ok(),
            };
            match next {
                Some(Ok(line)) => {
                    bytes += line.text.len();
                    batch.push(line);
                }
                Some(Err(fault)) => self.fault = Some(fault),
                None => break,
            }
        }
        if batch.is_empty() { self.fault.take().map(Err) } else { Some(Ok(batch)) }
    }
}

pub fn glossary(
    path: &Path,
    encoding: Encoding,
    languages: &Languages,
    options: &Options,
) -> Result<Vec<Term>> {
    // With `--from auto` the source is undetermined, for which `und` is the standard code.
    let code = |name| languages.find(name).map_or("und", |language| &language.code);
    let (from, to) = (code(&options.from), code(&options.to));
    let read = read_glossary(path, from, to, encoding);
    let (pairs, report) = read.map_err(|error| match error.kind {
        ErrorKind::NotFound if options.from == AUTO => {
            anyhow!("{}: give --from, to say which column holds the terms", path.display())
        }
        ErrorKind::NotFound | ErrorKind::Ambiguous => anyhow!(
            "{}: cannot tell which columns hold the terms; head them {from} and {to}",
            path.display()
        ),
        // The glossary has an option of its own, since it seldom comes from where the text did.
        _ => anyhow!(error.to_string().replace("--encoding", "--glossary-encoding")),
    })?;
    if pairs.is_empty() {
        eprintln!("warning: the glossary {} has no terms", path.display());
    }
    report.to_string().lines().for_each(|line| eprintln!("warning: glossary: {line}"));
    let term = |Pair { source, target, .. }| Term {
        target: if target == source { String::new() } else { target },
        source,
    };
    Ok(pairs.into_iter().map(term).collect())
}

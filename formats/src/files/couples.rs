//! Finds which files are translations of each other, from the languages in their names.

use std::{collections::BTreeMap, path::PathBuf};

use byteglot_core::text::language_code;

use super::listing::Entry;
use crate::{
    Error, ErrorKind,
    corpus::Reading,
    error::Result,
    fields::{fold, same_language},
    format::Format,
};

/// A part of a path that may name a language, and what is left of the path without it.
struct Label {
    language: String,
    rest: String,
}

/// From the most likely: the ends of the name (`a.es`, `a.es.srt`, `a_es.srt`), its start, and
/// then the folders that it is in.
fn labels(entry: &Entry) -> Vec<Label> {
    let path = entry.plain_path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let is_ending =
        |end: &str| ["txt", "srt", "vtt", "sfm", "usfm"].contains(&end.to_lowercase().as_str());
    let path =
        path.rsplit_once('.').filter(|(_, end)| is_ending(end)).map_or(&*path, |(path, _)| path);
    let mut labels = Vec::new();
    let mut end = path.len();
    for component in path.rsplit('/').take(3) {
        let start = end - component.len();
        for separators in [&['.'][..], &['.', '_', ' '], &['.', '_', ' ', '-']] {
            let mut part_end = end;
            for part in component.rsplit(separators) {
                let part_start = part_end - part.len();
                let rest = format!("{}*{}", &path[..part_start], &path[part_end..]);
                labels
                    .extend(is_one_label(part).then(|| Label { language: part.to_owned(), rest }));
                part_end = part_start.saturating_sub(1);
            }
        }
        end = start.saturating_sub(1);
    }
    labels
}

/// `es-MX` and `spa_Latn` are one label each, but `es_stories` has more in it than a language.
fn is_one_label(part: &str) -> bool {
    let is_subtag = |tag: &str| {
        let is_script = tag.len() == 4 && tag.starts_with(|c: char| c.is_ascii_uppercase());
        is_script
            || tag == "419"
            || tag.len() == 2 && tag.bytes().all(|byte| byte.is_ascii_alphabetic())
    };
    part.split(['-', '_']).skip(1).all(is_subtag)
}

/// The two languages by which some files' names differ.
fn languages_in_names(
    entries: &[&Entry],
    asked: &[Option<String>; 2],
) -> Result<Option<[String; 2]>> {
    let mut groups: BTreeMap<String, (Vec<String>, bool)> = BTreeMap::new();
    for entry in entries {
        let mut labels = labels(entry).into_iter();
        if let Some((code, rest)) =
            labels.find_map(|label| Some((language_code(&label.language)?, label.rest)))
        {
            let (codes, is_wanted) = groups.entry(rest).or_default();
            codes.extend((!codes.contains(&code)).then_some(code));
            *is_wanted |= !entry.is_neighbour;
        }
    }
    let groups = groups.into_values().filter(|(codes, is_wanted)| codes.len() > 1 && *is_wanted);
    let mut codes: Vec<String> = groups.flat_map(|(codes, _)| codes).collect();
    // A corpus usually translates a small language into a large one.
    codes.sort_by_key(|code| {
        (["fr", "pt", "es", "en"].iter().position(|large| large == code), code.clone())
    });
    codes.dedup();
    let all = codes.join(", ");
    codes.retain(|code| !asked.iter().flatten().any(|name| same_language(name, code)));
    if codes.len() > asked.iter().filter(|name| name.is_none()).count() {
        let cause = format!("the files are in {all}; choose two with --from and --to");
        return Err(Error::new(ErrorKind::Ambiguous, cause));
    }
    let mut codes = codes.into_iter();
    let [from, to] = asked.clone().map(|name| name.or_else(|| codes.next()));
    Ok(from.zip(to).map(<[String; 2]>::from))
}

/// A file's side, what its translation must share with it, and whether its name has the language
/// exactly as it was asked for.
fn place(entry: &Entry, languages: &[String; 2]) -> Option<(usize, String, bool)> {
    labels(entry).into_iter().find_map(|label| {
        let exact = languages.iter().position(|language| fold(language) == fold(&label.language));
        let side = exact.or_else(|| {
            languages.iter().position(|language| same_language(language, &label.language))
        })?;
        Some((side, label.rest, exact.is_some()))
    })
}

/// The couples of files, source first, and the files that are in none.
pub(super) fn find<'e>(
    entries: &'e [Entry],
    paths: &[PathBuf],
    reading: &mut Reading,
) -> Result<(Vec<[&'e Entry; 2]>, Vec<&'e Entry>)> {
    let candidates: Vec<&Entry> =
        entries.iter().filter(|entry| entry.holds_one_language()).collect();
    if reading.languages.contains(&None)
        && let Some(found) = languages_in_names(&candidates, &reading.languages)?
    {
        reading.languages = found.map(Some);
    }
    let mut couples = Vec::new();
    if let [Some(from), Some(to)] = reading.languages.clone() {
        let languages = [from, to];
        let placed: Vec<_> = candidates
            .iter()
            .filter_map(|&entry| Some((entry, place(entry, &languages)?)))
            .collect();
        couples = join(
            placed.iter().map(|(entry, (side, rest, exact))| (*entry, *side, rest.clone(), *exact)),
        );
        // Paratext puts the project's name into each file's, so there the book has to tell.
        let is_free =
            |entry: &Entry| !couples.iter().flatten().any(|taken| std::ptr::eq(*taken, entry));
        let free = placed.iter().filter(|(entry, _)| entry.book.is_some() && is_free(entry));
        let by_book = join(free.filter_map(|(entry, (side, _, exact))| {
            Some((*entry, *side, entry.book.clone()?, *exact))
        }));
        couples.extend(by_book);
    }
    if couples.is_empty() && paths.len() == 2 {
        couples = in_given_order(&candidates, paths);
        // A language in a name outranks the order.
        if let [Some(from), Some(to)] = reading.languages.clone() {
            let languages = [from, to];
            let fits = |(side, entry): (usize, &&Entry)| {
                place(entry, &languages).is_none_or(|(named, ..)| named == side)
            };
            couples.retain(|couple| couple.iter().enumerate().all(fits));
        }
        if !couples.is_empty() {
            take_in_order([&paths[0], &paths[1]], reading);
        }
    }
    if couples.is_empty() {
        couples = named_by_side(&candidates);
        couples.retain(|couple| couple.iter().any(|entry| !entry.is_neighbour));
        if let Some([source, target]) = couples.first() {
            take_in_order([&source.path, &target.path], reading);
        }
    }
    couples.retain(|couple| couple.iter().any(|entry| !entry.is_neighbour));
    let coupled: std::collections::HashSet<&PathBuf> =
        couples.iter().flatten().map(|entry| &entry.path).collect();
    // The other languages of a prefix were not asked for.
    let is_other_language = |entry: &Entry| {
        !paths[entry.origin].exists()
            && couples.iter().any(|couple| couple[0].origin == entry.origin)
    };
    let is_single = |entry: &&Entry| {
        !entry.is_neighbour && !coupled.contains(&entry.path) && !is_other_language(entry)
    };
    let singles = entries.iter().filter(is_single).collect();
    hold_out(&mut couples, paths, reading);
    Ok((couples, singles))
}

/// Couples the files that share a key and a format. Of `a.es` and `a.es-MX`, the exact one wins.
fn join<'e>(files: impl Iterator<Item = (&'e Entry, usize, String, bool)>) -> Vec<[&'e Entry; 2]> {
    let mut files: Vec<_> = files.collect();
    files.sort_by_key(|&(entry, _, _, is_exact)| (entry.is_neighbour, !is_exact));
    let mut groups: BTreeMap<(String, Format), [Option<&Entry>; 2]> = BTreeMap::new();
    for (entry, side, key, _) in files {
        groups.entry((key, entry.format)).or_default()[side].get_or_insert(entry);
    }
    groups.into_values().filter_map(|[source, target]| Some([source?, target?])).collect()
}

/// Says which way round two paths were taken, since no language in their names tells.
fn take_in_order(paths: [&PathBuf; 2], reading: &mut Reading) {
    let [source, target] = paths.map(|path| path.display());
    reading.report.notes.push(format!("took {source} for the source and {target} for the target"));
    for (language, name) in reading.languages.iter_mut().zip(["source", "target"]) {
        language.get_or_insert(name.into());
    }
}

/// `a.src` and `a.tgt`, as translation toolkits name them.
fn named_by_side<'e>(candidates: &[&'e Entry]) -> Vec<[&'e Entry; 2]> {
    const SIDES: [&[&str]; 2] = [&["src", "source"], &["tgt", "trg", "target"]];
    join(candidates.iter().filter_map(|&entry| {
        labels(entry).into_iter().find_map(|label| {
            let side = SIDES.iter().position(|names| names.contains(&&*fold(&label.language)))?;
            Some((entry, side, label.rest, true))
        })
    }))
}

/// Two files, or two folders of like files, whose names tell no language.
fn in_given_order<'e>(candidates: &[&'e Entry], paths: &[PathBuf]) -> Vec<[&'e Entry; 2]> {
    join(candidates.iter().filter(|entry| !entry.is_tabbed).filter_map(|&entry| {
        let inside = entry.path.strip_prefix(&paths[entry.origin]).ok()?;
        Some((
            entry,
            entry.origin,
            entry.book.clone().unwrap_or_else(|| inside.display().to_string()),
            true,
        ))
    }))
}

/// Leaves out `dev` and `test` where a folder has them beside `train`, so that a model trained on
/// the folder has not seen them.
fn hold_out(couples: &mut Vec<[&Entry; 2]>, paths: &[PathBuf], reading: &mut Reading) {
    let prefix =
        |entry: &Entry| entry.path.with_file_name(entry.path.file_prefix().unwrap_or_default());
    let prefixes: Vec<PathBuf> = couples.iter().map(|couple| prefix(couple[0])).collect();
    couples.retain(|[source, _]| {
        let prefix = prefix(source);
        let is_held_out = paths[source.origin].is_dir()
            && source.is_named_as_dev()
            && prefixes.contains(&prefix.with_file_name("train"));
        if is_held_out {
            reading
                .report
                .notes
                .push(format!("passed over {}: held out from train", prefix.display()));
            reading.report.held_out.push(prefix);
        }
        !is_held_out
    });
}

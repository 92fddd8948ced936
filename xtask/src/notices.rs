//! The licences of the crates that end up in what we hand out.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{MetadataCommand, Package};

use crate::shell::{Run, cargo, root};

/// None asks more of us than its notice. MPL also asks that its own files' source be findable.
const ACCEPTED: [&str; 14] = [
    "0BSD",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSL-1.0",
    "CC0-1.0",
    "CDLA-Permissive-2.0",
    "ISC",
    "MIT",
    "MIT-0",
    "MPL-2.0",
    "Unicode-3.0",
    "Unicode-DFS-2016",
    "Zlib",
];
pub const FILE: &str = "NOTICES.txt";
pub const COMMAND: &str = "--package byteglot";
pub const PAGE: &str = "--package byteglot-wasm --all-features --target wasm32-unknown-unknown";

/// Every notice of the crates that `selection` links, each text once. Fails on a licence that is
/// not among those accepted.
pub fn collect(selection: &str) -> Result<String> {
    let tree =
        cargo(&format!("tree --edges normal,no-proc-macro --prefix none {selection}")).read()?;
    let linked: HashSet<Vec<&str>> =
        tree.lines().map(|line| line.split(' ').take(2).collect()).collect();
    let mut query = MetadataCommand::new();
    let packages =
        query.current_dir(root()).other_options(["--all-features".into()]).exec()?.packages;

    // By a text's words, since copies of a licence differ in their line breaks.
    let mut users: BTreeMap<String, (String, Vec<String>)> = BTreeMap::new();
    for package in packages.iter().filter(|package| package.source.is_some()) {
        let (name, version) = (package.name.as_str(), format!("v{}", package.version));
        if linked.contains(&vec![name, &version]) {
            let licence = accepted_licence(package).with_context(|| format!("{name} {version}"))?;
            let home = package.repository.as_deref().unwrap_or_default();
            for text in texts(package)? {
                let words = text.split_whitespace().collect();
                let (_, crates) = users.entry(words).or_insert((text, Vec::new()));
                crates.push(format!("{name} {version} ({licence}) {home}"));
            }
        }
    }
    let sections =
        users.into_values().map(|(text, crates)| format!("{}\n\n{text}\n", crates.join("\n")));
    Ok(sections.collect::<Vec<_>>().join(&format!("\n{}\n", "=".repeat(80))))
}

fn accepted_licence(package: &Package) -> Result<&str> {
    let licence = package.license.as_deref().context("it names no licence")?;
    let expression = spdx::Expression::parse_mode(licence, spdx::ParseMode::LAX)?;
    let is_accepted =
        expression.evaluate(|need| need.license.id().is_some_and(|id| ACCEPTED.contains(&id.name)));
    ensure!(is_accepted, "its licence, {licence}, is not among those accepted");
    Ok(licence)
}

fn texts(package: &Package) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(package.manifest_path.with_file_name(""))? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        if path.is_file()
            && ["LICEN", "COPYING", "COPYRIGHT", "NOTICE"]
                .iter()
                .any(|start| name.starts_with(start))
        {
            texts.push(String::from_utf8_lossy(&fs::read(&path)?).trim().to_owned());
        }
    }
    if texts.is_empty() {
        texts.push("These crates name their licences and carry no text of them.".into());
    }
    Ok(texts)
}

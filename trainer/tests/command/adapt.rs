//! `train` on a user's own text: long paragraphs, new letters, corrections and the defaults.

use byteglot_core::file::Model;

use crate::support::Folder;

/// An invented language with raised tone letters, which alone tell some of its words apart.
const WORDS: [(&str, &str); 6] = [
    ("zuᴬ", "river"),
    ("zuᶠ", "hill"),
    ("mivᴷ", "dog"),
    ("mivᶜ", "bird"),
    ("kroᴶ", "stone"),
    ("plaᴮᴱ", "cloud"),
];
const TRAIN: &str = "train --from qaa --to qab --device cpu --threads 2";

fn sentence(words: impl Iterator<Item = usize> + Clone) -> [String; 2] {
    let side =
        |pick: fn(usize) -> &'static str| words.clone().map(pick).collect::<Vec<_>>().join(" ");
    [side(|word| WORDS[word].0), side(|word| WORDS[word].1)]
        .map(|text| format!("{}{}.", text[..1].to_uppercase(), &text[1..]))
}

fn sentences(count: usize, seed: u64) -> Vec<[String; 2]> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut words = || (0..random.usize(2..7)).map(|_| random.usize(..6)).collect::<Vec<_>>();
    (0..count).map(|_| sentence(words().into_iter())).collect()
}

/// Each side is over 1,024 bytes.
fn paragraph(seed: u64) -> [String; 2] {
    let sentences = sentences(60, seed);
    [0, 1].map(|side| sentences.iter().map(|pair| &*pair[side]).collect::<Vec<_>>().join(" "))
}

fn write_table(folder: &Folder, name: &str, pairs: impl IntoIterator<Item = [String; 2]>) {
    let rows: String = pairs.into_iter().map(|pair| pair.join("\t") + "\n").collect();
    folder.write(name, format!("qaa\tqab\n{rows}"));
}

/// Gives standard error.
fn train(folder: &Folder, arguments: &str) -> String {
    let output = folder.run(&format!("{TRAIN} {arguments}"));
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    log
}

fn model(folder: &Folder, name: &str) -> Model {
    Model::from_bytes(&folder.read(name)).unwrap()
}

/// With `old.byteglot`, which translates another toy language from `qaa` into `qab`.
fn folder_with_a_model() -> Folder {
    let folder = Folder::new();
    folder.write("old.byteglot", include_bytes!("../released/1/finished.byteglot"));
    folder
}

#[test]
fn long_paragraphs_alone_teach_a_language_with_tone_letters() {
    let folder = Folder::new();
    write_table(&folder, "long.tsv", (0..12).map(paragraph));
    assert_eq!(folder.json("data check long.tsv --from qaa --to qab --json")["usable"], 12);
    let arguments =
        "train --data long.tsv --from qab --to qaa --recipe tiny --steps 250 --device cpu";
    let log = folder.run(&format!("{arguments} --out m.byteglot")).stderr;
    let log = String::from_utf8(log).unwrap();
    assert!(log.contains("split 12 long ones") && !log.contains("too long"), "{log}");

    let [expected, source] = paragraph(99);
    folder.write("new.txt", source);
    let output = folder.succeeds("translate --model m.byteglot --from qab --to qaa new.txt");
    assert_eq!((output.lines().count(), output.matches('.').count()), (1, 60), "{output}");
    let right =
        output.split('.').zip(expected.split('.')).filter(|(ours, true_one)| ours == true_one);
    assert!(right.count() > 45, "{output}");
}

#[test]
fn corrections_are_all_learned_gently_by_every_member() {
    let folder = folder_with_a_model();
    let toy = include_str!("../released/1/toy.tsv");
    folder.write(
        "fixes.tsv",
        toy.lines().take(31).collect::<Vec<_>>().join("\n").replace("kesh", "kosh"),
    );
    train(&folder, "--data fixes.tsv --init old.byteglot --members 2 --steps 1 --out two.byteglot");
    let log =
        train(&folder, "--data fixes.tsv --init two.byteglot --minutes 30 --out new.byteglot");
    assert!(log.contains("kept 30 of 30") && log.contains("qaa → qab went from"), "{log}");

    let (old, new) = (model(&folder, "two.byteglot"), model(&folder, "new.byteglot"));
    assert_eq!((new.members.len(), &new.header.directions), (2, &old.header.directions));
    assert!(new.header.directions.len() == 1 && new.header.card.scores.is_empty());
    assert!(old.members.iter().zip(&new.members).all(|(old, new)| old != new));
    folder.write("other.txt", "ave oye casa\n");
    let translate = "translate --model new.byteglot --members 1 --from qaa --to qab other.txt";
    assert_eq!(folder.succeeds(translate), "ñapi dorim sarna\n");
}

#[test]
fn adapting_scores_each_direction_once_and_says_when_it_has_not_learned() {
    let folder = folder_with_a_model();
    write_table(&folder, "train.tsv", sentences(2000, 1));
    write_table(&folder, "dev.tsv", sentences(10, 2));
    folder.write("few.txt", "Cloud cloud cloud cloud cloud cloud hill.\n");
    let data = "--data train.tsv --dev dev.tsv --monolingual qab=few.txt";
    let log = train(&folder, &format!("{data} --init old.byteglot --steps 1 --out m.byteglot"));
    assert_eq!(log.matches("| qab → qaa").count(), 1, "{log}");
    assert!(log.contains("qab → qaa is not clearly better than its controls"), "{log}");
    let card = model(&folder, "m.byteglot").header.card;
    assert_eq!(card.scores.len(), 2);
    assert!(card.recipe.contains("name = \"adapt\"") && card.recipe.contains("denoise = 0.000"));
}

#[test]
fn a_run_begun_with_the_first_releases_defaults_goes_on_with_them() {
    let folder = folder_with_a_model();
    write_table(&folder, "text.tsv", sentences(40, 1).into_iter().chain([paragraph(2)]));
    // What that release did when it was given no recipe.
    let recipe =
        "[cleaning]\nsplit_long = false\n[[corpus]]\npath = 'text.tsv'\nfrom = 'qaa'\nto = 'qab'";
    folder.write("first.toml", recipe);
    let run = "--init old.byteglot --steps 2 --out m.byteglot";
    train(&folder, &format!("{run} --recipe first.toml --pause-after-steps 1"));
    let log = train(&folder, &format!("{run} --data text.tsv"));
    assert!(log.contains("resuming from step 1") && log.contains("too long: 1"), "{log}");
}

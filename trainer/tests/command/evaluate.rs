//! `evaluate`, through the built command, on an untrained model.

use byteglot_core::file::Model;
use byteglot_core::model::Shape;
use byteglot_core::text::{Language, Spelling};

use crate::support::Folder;

const ENGLISH: &str = "Maria has 25 cats.\n\nIt rains in Lima.\nGood day.\n";
const SPANISH: &str = "Maria tiene 25 gatos.\nNada.\nLlueve en Lima.\nBuen día.\n";

fn folder() -> Folder {
    let language =
        |(code, text): (&str, &str)| Language::learn(code, Spelling::default(), text.lines());
    let languages = [("en", ENGLISH), ("es", SPANISH), ("de", "Guten Tag.")].map(language);
    let folder = Folder::new();
    folder.write("m.byteglot", Model::random(Shape::tiny(), languages.into(), 2, 1).to_bytes());
    folder.write("dev.en", ENGLISH);
    folder.write("dev.es", SPANISH);
    folder
}

#[test]
fn its_figures_are_those_of_translate_and_score() {
    let folder = folder();
    let result = folder
        .json("evaluate --model m.byteglot --dev dev --each-member --translations out --json");
    let [forward, backward] = result["scores"].as_array().unwrap().as_slice() else {
        panic!("{result}")
    };
    assert_eq!([&forward["to"], &backward["to"]], ["es", "en"]);

    let translate = "translate --model m.byteglot --from en --to es dev.en";
    assert_eq!(folder.succeeds(translate).as_bytes(), folder.read("out/en-es.txt"));
    folder.write("first.txt", folder.succeeds(&format!("{translate} --members 1")));
    for (found, file) in [
        (&forward["unconverted_chrf"], "out/en-es.txt"),
        (&forward["copy_chrf"], "dev.en"),
        (&result["each_member"][0][0]["unconverted_chrf"], "first.txt"),
    ] {
        let expected =
            folder.json(&format!("score --reference dev.es {file} --json"))["chrf"].as_f64();
        assert!((found.as_f64().unwrap() - expected.unwrap()).abs() < 0.001, "{file}: {result}");
    }
}

#[test]
fn the_card_takes_new_scores_in_place_of_old_ones_and_keeps_its_weights() {
    let folder = folder();
    let before = Model::from_bytes(&folder.read("m.byteglot")).unwrap();
    folder.write("recipe.toml", "[[dev]]\npath = 'dev'\nfrom = 'en'\nto = 'es'");
    folder.succeeds("evaluate --model m.byteglot --dev dev --update-card");
    folder.write("dev.en", "Good day.\n");
    folder.write("dev.es", "Buen día.\n");
    let table = folder
        .succeeds("evaluate --model m.byteglot --recipe recipe.toml --to English --update-card");
    assert!(table.contains("| es → en ") && !table.contains("en → es"), "{table}");

    let mut after = Model::from_bytes(&folder.read("m.byteglot")).unwrap();
    let card = std::mem::take(&mut after.header.card);
    let lines: Vec<_> =
        card.scores.iter().map(|scores| (scores.to.as_str(), scores.sentences)).collect();
    assert_eq!(lines, [("es", 4), ("en", 1)]);
    assert!(after.to_bytes() == before.to_bytes());
}

#[test]
fn what_cannot_be_scored_is_named() {
    let folder = folder();
    folder.write("dev.de", "Nur eine Zeile.\n");
    for (options, status, expected) in [
        ("--dev missing", 2, "give --from and --to"),
        ("--dev dev --from en --to fr", 1, "no language \"fr\""),
        ("--dev dev --from en --to de", 1, "4 lines"),
        ("--dev dev --members 3", 2, "from 1 to 2"),
        ("--dev dev --update-card --members 1", 2, "--update-card"),
    ] {
        folder.fails(&format!("evaluate --model m.byteglot {options}"), status, expected);
    }
}

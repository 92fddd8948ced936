//! Each corpus format, with the traps that its specification allows.

use byteglot_formats::{Pair, ReadOptions, pairs_from_bytes};

use crate::{read, refusal, try_read};

const TMX: &str = include_str!("../samples/memory.tmx");
const EAF: &str = include_str!("../samples/talk.eaf");
const TOOLBOX: &str = include_str!("../samples/toolbox.txt");

fn skipped(name: &str, text: &str, from: &str, to: &str) -> Vec<(&'static str, usize, usize)> {
    let report = try_read(name, text.as_bytes(), from, to).unwrap().1;
    report
        .skipped
        .iter()
        .map(|(reason, skipped)| (*reason, skipped.count, skipped.first.line))
        .collect()
}

#[test]
fn tmx_languages_match_in_any_case_and_region() {
    let expected = ["The river & the sea|El río y el mar", "It rains.|Llueve."];
    assert_eq!(read("a.tmx", TMX, "en", "Spanish"), expected);
    assert_eq!(read("a.xml", TMX, "eng", "es"), expected);
    assert_eq!(skipped("a.tmx", TMX, "en", "es"), [("no target text", 1, 12)]);
    assert!(refusal("a.tmx", TMX, "en", "de").contains("fr (1 × “Le fleuve et la mer”)"));
}

#[test]
fn two_regions_in_one_unit_need_a_choice() {
    let tmx =
        TMX.replace(r#"xml:lang="fr""#, r#"xml:lang="es-AR""#).replace(r#""es""#, r#""es-MX""#);
    assert!(refusal("a.tmx", &tmx, "en", "es").contains("more than one"));
    assert_eq!(read("a.tmx", &tmx, "es-AR", "es-MX"), ["Le fleuve et la mer|El río y el mar"]);
}

#[test]
fn xml_is_read_in_its_declared_encoding() {
    let tmx = TMX.replace("UTF-8", "ISO-8859-1").replace("&#237;", "í");
    let latin: Vec<u8> = tmx.chars().map(|c| u8::try_from(c).unwrap()).collect();
    assert_eq!(try_read("a.tmx", &latin, "en", "es").unwrap().0, read("a.tmx", TMX, "en", "es"));
}

#[test]
fn the_encoding_of_a_memorys_original_is_not_its_own() {
    let tmx = TMX.replace(r#" encoding="UTF-8""#, "").replace("&#237;", "í");
    let tmx = tmx.replace("<header", r#"<header o-encoding="iso-8859-1""#);
    assert_eq!(read("a.tmx", &tmx, "en", "es"), read("a.tmx", TMX, "en", "es"));
}

#[test]
fn xliff_of_both_versions() {
    let old = include_str!("../samples/strings.xlf");
    assert_eq!(read("a.xlf", old, "es", "en"), ["Abrir ya|Open now"]);
    assert_eq!(skipped("a.xlf", old, "es", "en").len(), 2);
    let new = include_str!("../samples/strings.xliff");
    assert_eq!(read("a.xliff", new, "en", "es"), ["Come here.|Ven aquí.", "Sit.|Siéntate."]);
}

#[test]
fn po_has_plurals_and_no_fuzzy_entries() {
    let po = include_str!("../samples/catalogue.po");
    let expected = [r#"Say "yes"|Di "sí""#, "one day|un día", "many days|muchos días"];
    assert_eq!(read("a.po", po, "en", "es"), expected);
    assert_eq!(
        skipped("a.po", po, "en", "es"),
        [("an obsolete entry", 1, 21), ("marked fuzzy", 1, 13)]
    );
    assert!(refusal("a.po", po, "en", "fr").contains("msgstr:es_PE"));
    assert!(refusal("a.po", "msgid \"a\"\nmsgstr \"b\n", "en", "es").starts_with("a.po, line 2"));
}

#[test]
fn flex_gives_free_translations_and_no_glosses() {
    assert_eq!(
        read("a.flextext", include_str!("../samples/story.flextext"), "qaa", "es"),
        ["¿Yah auga?|¿Hay agua?"]
    );
}

#[test]
fn lift_gives_headwords_and_examples() {
    let expected = ["auga|agua", "Yah auga.|Hay agua.", "auga|río pequeño"];
    assert_eq!(read("a.lift", include_str!("../samples/words.lift"), "qaa", "es"), expected);
}

#[test]
fn elan_covers_every_speaker_in_order_of_time() {
    assert_eq!(
        read("a.eaf", EAF, "ref", "ft"),
        ["Yah auga|Hay agua", "Eveull|Llueve", "Nev ay|Ven ya"]
    );
    assert_eq!(read("a.eaf", EAF, "ref@Luis", "ft@Luis"), ["Eveull|Llueve"]);
    // The only tier that mentions Spanish is a line of glosses.
    assert!(refusal("a.eaf", EAF, "ref", "es").contains("ft@Ana (2 × "));
}

#[test]
fn independent_tiers_are_paired_by_time() {
    assert_eq!(
        read("a.eaf", EAF, "ref", "en"),
        ["Yah auga Eveull|There is water. It rains", "Nev ay|Come now"]
    );
}

#[test]
fn toolbox_joins_wrapped_lines() {
    let expected = ["Yah auga ne le oír.|Hay agua en el río."];
    assert_eq!(read("a.txt", TOOLBOX, "tx", "\\ft"), expected);
    assert_eq!(
        read("a.db", &TOOLBOX.replace("\\ref 001\n", "").replace("\\ref 002\n", ""), "tx", "ft"),
        expected
    );
    assert_eq!(read("a.txt", &format!("A title\n{TOOLBOX}"), "tx", "ft"), expected);
    assert!(refusal("a.txt", TOOLBOX, "qaa", "es").contains("--source NAME --target NAME"));
    let dictionary = "\\lx auga\n\\ge agua\n\\xv Yah auga.\n\\xe Hay agua.\n\\xv Nev.\n\\xe Ven.\n\\lx ram\n\\ge mar\n";
    assert_eq!(read("a.db", dictionary, "xv", "xe"), ["Yah auga.|Hay agua.", "Nev.|Ven."]);
    assert_eq!(read("a.db", dictionary, "lx", "ge"), ["auga|agua", "ram|mar"]);
}

#[test]
fn json_lines_flat_nested_or_in_an_array() {
    let files = [
        "{\"en\": \"sea\", \"es\": \"mar\", \"id\": 1}\n\n",
        r#"{"translation": {"eng_Latn": "sea", "spa_Latn": "mar"}}"#,
        "[\n {\"text_en\": \"sea\",\n \"text_es\": \"mar\"}\n]",
        "[\"sea\", \"mar\"]\n",
        "[[\"sea\", \"mar\"]]",
        r#"{"name": "data", "data" : [{"en": "sea", "es": "mar"}], "size": 1}"#,
        r#"{"src_lang": "es", "src": "mar", "tgt_lang": "en", "tgt": "sea"}"#,
    ];
    for file in files {
        assert_eq!(read("a.jsonl", file, "en", "es"), ["sea|mar"]);
    }
    assert!(refusal("a.jsonl", "{}\n{\"en\": \"se", "en", "es").starts_with("a.jsonl, line 2"));
}

#[test]
fn an_identifier_is_not_indonesian() {
    let json = r#"{"id": "s1", "translation": {"en": "sea", "id": "laut"}}"#;
    assert_eq!(read("a.jsonl", json, "id", "en"), ["laut|sea"]);
    assert_eq!(read("a.csv", "ID,Indonesian,English\ns1,laut,sea\n", "id", "en"), ["laut|sea"]);
}

#[cfg(feature = "files")]
#[test]
fn any_iso_code_finds_its_other_code_its_name_and_a_private_tag() {
    for header in ["pl,tur,ko", "pol,TR-tr,kor", "Polish,Turkish,Korean"] {
        assert_eq!(read("a.csv", &format!("{header}\na,b,c\n"), "pl", "tur"), ["a|b"], "{header}");
    }
    let flex = include_str!("../samples/story.flextext").replace("\"qaa", "\"qaa-x-qab");
    assert_eq!(read("a.flextext", &flex, "qab", "es"), ["¿Yah auga?|¿Hay agua?"]);
}

#[test]
fn repeated_names_add_up_where_they_do_not_compete() {
    let read = |name, text: &str, source: [&str; 2], target: [&str; 2]| {
        let [source, target] = [source, target].map(|names| names.map(String::from).to_vec());
        let (options, mut pairs) = (ReadOptions { source, target, ..Default::default() }, vec![]);
        let sink = |pair: Pair| pairs.push(format!("{}|{}", pair.source, pair.target));
        pairs_from_bytes(name, text.as_bytes(), "qaa", "es", &options, sink).unwrap();
        pairs
    };
    let dictionary = "\\lx auga\n\\ge agua\n\\xv Yah auga.\n\\xe Hay agua.\n";
    let expected = ["auga|agua", "Yah auga.|Hay agua."];
    assert_eq!(read("a.db", dictionary, ["lx", "xv"], ["ge", "xe"]), expected);
    assert_eq!(read("a.db", dictionary, ["lx", "tx"], ["ge", "lx"]), expected[..1]);
    let talk = EAF.replace('@', "");
    assert_eq!(read("a.eaf", &talk, ["refAna", "refLuis"], ["ftAna", "ftLuis"]).len(), 3);
}

#[test]
fn a_tier_may_carry_its_participants_name_at_either_end() {
    let mut talk = EAF.replace("PARTICIPANT=", "ANNOTATOR=");
    for (kind, speaker) in [("ref", "Ana"), ("ft", "Ana"), ("ref", "Luis"), ("ft", "Luis")] {
        let id = format!("\"{kind}@{speaker}\"");
        let new = if kind == "ft" { format!("{speaker} ft") } else { format!("ref_{speaker}") };
        talk = talk
            .replace(&format!("TIER_ID={id}"), &format!("PARTICIPANT=\"{speaker}\" TIER_ID={id}"))
            .replace(&id, &format!("\"{new}\""));
    }
    assert_eq!(read("a.eaf", &talk, "ref", "ft"), read("a.eaf", EAF, "ref", "ft"));
    assert_eq!(read("a.eaf", &talk, "ref_Luis", "Luis ft"), ["Eveull|Llueve"]);
}

#[test]
fn a_line_break_code_is_a_space_and_a_half_translated_paragraph_no_pair() {
    let xliff = r#"<xliff><file source-language="en" target-language="es">
        <trans-unit><source>Come<ph>&lt;br/&gt;</ph>now</source><target>Ven ya</target></trans-unit>
        <trans-unit><source>Sit. Eat.</source>
        <target><mrk mtype="seg">Siéntate.</mrk> <mrk mtype="seg"/></target></trans-unit>
        </file></xliff>"#;
    assert_eq!(read("a.sdlxliff", xliff, "en", "es"), ["Come now|Ven ya"]);
    assert_eq!(skipped("a.sdlxliff", xliff, "en", "es"), [("only partly translated", 1, 3)]);
}

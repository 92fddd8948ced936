//! Damaged and oversized files are refused by name, and none causes a panic.

use byteglot_formats::{Document, DocumentOptions, ErrorKind};

use crate::{documents::WORD, refusal, try_read, zip};

#[test]
fn entities_are_never_expanded() {
    let tmx =
        "<!DOCTYPE tmx [<!ENTITY a \"aaaa\"><!ENTITY b \"&a;&a;&a;\">]>\n<tmx><tu>&b;</tu></tmx>";
    assert!(
        refusal("a.tmx", tmx, "en", "es").starts_with("a.tmx, line 2: the XML is damaged: &b;")
    );
    assert!(refusal("a.tmx", &"<a>".repeat(100_000), "en", "es").contains("nest"));
    assert!(
        refusal("a.tmx", "<tmx>\n<tu>", "en", "es")
            .contains("line 2: the XML is damaged: the file ends")
    );
}

#[test]
fn bad_archives_are_refused_by_name() {
    let sound = zip(&[("word/document.xml", WORD)]);
    let mut altered = sound.clone();
    altered[100] ^= 0xff;
    let swollen = zip(&[("word/document.xml", &" ".repeat(17 << 20))]);
    let cases = [
        (&sound[..sound.len() / 2], ErrorKind::Malformed),
        (&altered, ErrorKind::Malformed),
        (&zip(&[("other.txt", "")]), ErrorKind::Malformed),
        (&swollen, ErrorKind::TooLarge),
    ];
    for (bytes, kind) in cases {
        let error = Document::open("a.docx", bytes, &DocumentOptions::default()).err().unwrap();
        assert_eq!((error.kind, error.file.as_deref()), (kind, Some("a.docx")));
    }
}

/// Cuts, repeats and inserts pieces at random.
fn mutate(text: &str, random: &mut fastrand::Rng) -> String {
    let inserts =
        ["\\", "<", ">", "\"", "é", "\n", "\r", "*", "[", "]", "&", "|", "\u{a0}", " ", "-", "="];
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..5) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..30));
        match random.u8(..3) {
            0 => text.replace_range(start..end, ""),
            1 => text.insert_str(start, inserts[random.usize(..inserts.len())]),
            _ => {
                let piece = text[start..end].to_owned();
                text.insert_str(text.floor_char_boundary(random.usize(..=text.len())), &piece);
            }
        }
    }
    text
}

#[test]
fn mutated_samples_are_read_or_refused() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples")).unwrap();
    let sample = |path: std::path::PathBuf| {
        (path.display().to_string(), std::fs::read_to_string(path).unwrap())
    };
    let mut samples: Vec<_> = folder.map(|entry| sample(entry.unwrap().path())).collect();
    samples.extend([
        ("a.docx".into(), WORD.into()),
        ("a.csv".into(), "qaa,es\n\"a, b\",c\nd,e\n".into()),
    ]);
    let words = ["", "é.", "¿sí?", "agua", "東京", ",", "\n", "a\u{a0}b"];
    for (name, text) in samples {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let text = mutate(&text, &mut random);
            let bytes = if name.ends_with("docx") {
                zip(&[("word/document.xml", &text)])
            } else {
                text.into()
            };
            let (from, to) = if name.ends_with("eaf") { ("ref", "ft") } else { ("qaa", "es") };
            if let Err(error) = try_read(&name, &bytes, from, to) {
                assert!(error.to_string().starts_with(&name));
            }
            let options =
                DocumentOptions { from: from.into(), to: to.into(), ..DocumentOptions::default() };
            let Ok(document) = Document::open(&name, &bytes, &options) else { continue };
            let mut babble = |_| {
                (0..random.usize(..9))
                    .map(|_| words[random.usize(..words.len())])
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            let translations: Vec<String> = document.texts().iter().map(&mut babble).collect();
            let output = document.write(&translations, "tiny").unwrap();
            if let Err(error) = Document::open(&name, &output, &options)
                && error.kind == ErrorKind::Malformed
            {
                panic!(
                    "{error}\n{}\n{}",
                    String::from_utf8_lossy(&bytes),
                    String::from_utf8_lossy(&output)
                );
            }
        }
    }
}

//! Subword vocabularies: learning one, expanding and trimming an import's, and training on them.

use byteglot_core::{cpu::CpuEngine, file::Model, subwords::Subwords};

use crate::{
    checkpoints::{FAMILIES, copy_of, direction},
    support::{Folder, largest_difference, logits},
};

/// Spanish, and the made-up language `qaa`, which has raised tone letters and letters of its own.
const NOUNS: [(&str, &str); 5] = [
    ("el gato", "miᴬ"),
    ("el niño", "kwɨᴮ"),
    ("un perro", "ʃoᴬ,"),
    ("el perro", "ʃaᴮ"),
    ("un gato", "moᴮ"),
];
const VERBS: [(&str, &str); 3] = [("ve", "naᴬ"), ("no oyó", "ŋu"), ("no ve", "neᴮ")];
const OLD_TEXT: [&str; 3] =
    ["el gato ve el niño", "un perro no oyó el gato", "el niño ve ʃ un perro"];
const RECIPE: &str = "precision = 'f32'\n[optimiser]\nmethod = 'adam'\nbf16 = false\n[[stage]]\n\
    batch_bytes = 400\nlearning_rate = 0.01\nwarmup_steps = 5\ndropout = 0.0\nevaluations = 1\n\
    marked_words = 0.0\n";

fn pairs() -> Vec<[String; 2]> {
    let pair = |n: usize| {
        let (subject, verb, object) = (NOUNS[n % 5], VERBS[n / 5 % 3], NOUNS[n / 15]);
        [[subject.0, verb.0, object.0].join(" "), [verb.1, object.1, subject.1].join(" ")]
    };
    (0..75).map(pair).collect()
}

fn with_corpus(folder: Folder) -> Folder {
    for (side, code) in ["es", "qaa"].iter().enumerate() {
        let lines: Vec<_> = pairs().into_iter().map(|pair| pair[side].clone()).collect();
        folder.write(&format!("train.{code}"), lines[3..].join("\n"));
        folder.write(&format!("dev.{code}"), lines[..3].join("\n"));
    }
    folder.write("small.toml", RECIPE);
    folder
}

const DATA: &str = "--data train --from es --to qaa";

fn vocabulary(model: &Model) -> &Subwords {
    model.header.subwords.as_ref().unwrap()
}

fn given_back(model: &Model, text: &str) -> String {
    String::from_utf8(vocabulary(model).decode(&vocabulary(model).encode(text.as_bytes()))).unwrap()
}

fn nats(model: &Model) -> f64 {
    let pairs: Vec<_> = pairs().into_iter().map(|[source, target]| (source, target)).collect();
    pollster::block_on(CpuEngine::new(model).ensemble.nats(&pairs, "es", "qaa"))
        .unwrap()
        .iter()
        .sum()
}

#[test]
fn expansion_adds_what_is_new_and_leaves_old_languages_as_they_were() {
    for family in FAMILIES {
        let folder = with_corpus(copy_of(family));
        let old = folder.import();
        let report = folder.reports(&format!("expand old.byteglot {DATA} --out new.byteglot"));
        let new = folder.open("new.byteglot");
        assert!(report.contains("qaa") && !report.contains("warning"), "{family}: {report}");
        assert!(vocabulary(&new).mask().is_some() && new.header.language("qaa").is_some());
        let text = "naᴬ ʃoᴬ, kwɨᴮ ŋu";
        assert_eq!(given_back(&new, text), text, "{family}");
        if family != "bart" {
            assert_eq!(given_back(&old, "naᴬ ʃo"), "naA o", "{family}");
        }

        let [before, after] = [&old, &new].map(|model| {
            let all = logits(model, OLD_TEXT[2], "the cat", direction(family));
            let rows = all.chunks(model.header.shape.subwords());
            rows.flat_map(|row| row[..old.header.shape.subwords()].to_vec()).collect::<Vec<_>>()
        });
        assert!(largest_difference(&before, &after) < 1e-5, "{family}");
        for options in ["--raw --beam 1", "--beam 4"] {
            let [before, after] = ["old.byteglot", "new.byteglot"]
                .map(|model| folder.translates(model, direction(family), options, &OLD_TEXT));
            assert_eq!(before, after, "{family} {options}");
        }

        folder.succeeds(&format!("expand new.byteglot {DATA} --out again.byteglot"));
        assert_eq!(folder.open("again.byteglot").members, new.members, "{family}");
    }
}

#[test]
fn text_that_the_tokenizer_changes_is_reported() {
    let folder = copy_of("nllb");
    folder.import();
    folder
        .write("text.es", "el gato ve un perro…\nel niño ve el gato\nel perro no oyó el ﬁn… no ve");
    let report = folder.reports("expand old.byteglot --monolingual es=text.es --out new.byteglot");
    for part in
        ["changes 2 of 3 lines in es", "… (U+2026) is lost from 2", "back: el gato ve un perro..."]
    {
        assert!(report.contains(part), "{report}");
    }
}

#[test]
fn another_code_of_a_known_language_takes_its_tag() {
    let folder = copy_of("nllb");
    let old = folder.import();
    folder.write("text", "el gato ve un perro");
    folder.write("more", "el niño ve un perro");
    let texts = "--monolingual kor_Hang=text --monolingual zho_Hant=more";
    folder.succeeds(&format!("expand old.byteglot {texts} --trim --out new.byteglot"));
    let new = folder.open("new.byteglot");
    let codes: Vec<_> = new.header.languages.iter().map(|language| &language.code).collect();
    assert_eq!(codes, ["ko", "zho_Hant"]);
    assert_eq!(vocabulary(&new).tags()["kor"], vocabulary(&new).tags()["ko"]);
    assert!(!vocabulary(&old).tags().contains_key("kor"));
}

#[test]
fn trimming_keeps_what_the_text_needs() {
    for family in FAMILIES {
        let folder = with_corpus(copy_of(family));
        let old = folder.import();
        folder.write("text.en", "the cat sees the boy\na dog sees the cat\nthe boy sees a dog");
        let text = format!("{DATA} --monolingual en=text.en");
        folder.succeeds(&format!("expand old.byteglot {text} --out whole.byteglot"));
        folder.succeeds(&format!("expand old.byteglot {text} --trim --out trimmed.byteglot"));
        let [whole, trimmed] = ["whole.byteglot", "trimmed.byteglot"].map(|name| folder.open(name));
        assert!(trimmed.header.shape.subwords() < whole.header.shape.subwords(), "{family}");
        assert_eq!(trimmed.header.languages.len(), 3, "{family}");
        let [before, after] = ["old.byteglot", "trimmed.byteglot"].map(|model| {
            folder.translates(model, direction(family), "--raw --beam 1", &OLD_TEXT[..1])
        });
        assert_eq!(before, after, "{family}");
        let unused = "did not hear a café";
        assert_eq!(given_back(&trimmed, unused), given_back(&old, unused), "{family}");
    }
}

#[test]
fn an_import_learns_a_new_language_and_passes_its_licence_to_a_student() {
    let folder = with_corpus(copy_of("nllb"));
    folder.write("hf/README.md", "---\nlicense: cc-by-nc-4.0\n---\n");
    folder.import();
    folder.succeeds(&format!("expand old.byteglot {DATA} --out new.byteglot"));
    let train = format!("train {DATA} --dev dev --device cpu");
    folder.succeeds(&format!(
        "{train} --recipe small.toml --init old.byteglot --steps 120 --out teacher.byteglot"
    ));
    let teacher = folder.open("teacher.byteglot");
    let (before, after) = (nats(&folder.open("new.byteglot")), nats(&teacher));
    assert!(after < before / 5.0, "{before} before, {after} after");
    assert!(!teacher.header.language("es").unwrap().is_unseen());
    let output = folder.translates("teacher.byteglot", ["spa_Latn", "qaa"], "", &OLD_TEXT[..1]);
    assert!(output[0].contains(['ᴬ', 'ᴮ']), "{output:?}");

    let tiny = include_str!("../../recipes/tiny.toml").split("[[stage]]").next().unwrap();
    let stage =
        "[[stage]]\nbatch_bytes = 400\ndistil = 1.0\nteacher = 'teacher.byteglot'\nevaluations = 1";
    folder.write("student.toml", format!("{tiny}{stage}"));
    folder.succeeds(&format!("{train} --recipe student.toml --steps 3 --out student.byteglot"));
    let student = folder.open("student.byteglot").header;
    assert!(student.subwords.is_none());
    assert!(student.card.licence.contains("cc-by-nc-4.0"), "{}", student.card.licence);
}

#[test]
fn a_learned_vocabulary_is_lossless_and_the_same_for_a_resumed_run() {
    let folder = with_corpus(Folder::new());
    let shape =
        "[model]\nwidth = 16\nheads = 2\nfeed_forward = 16\nencoder_layers = 1\ndecoder_layers = 1";
    folder.write(
        "bpe.toml",
        format!("{RECIPE}{shape}\n[model.standard]\nsubwords = 290\ntags = 'first'"),
    );
    let train = format!("train {DATA} --dev dev --device cpu --recipe bpe.toml --steps 6");
    folder.succeeds(&format!("{train} --out whole.byteglot"));
    folder.succeeds(&format!("{train} --out resumed.byteglot --pause-after-steps 3"));
    folder.succeeds(&format!("{train} --out resumed.byteglot"));
    let [whole, resumed] = ["whole.byteglot", "resumed.byteglot"].map(|name| folder.open(name));
    assert!(whole.members == resumed.members && vocabulary(&whole) == vocabulary(&resumed));

    let subwords = vocabulary(&whole);
    assert_eq!(whole.header.shape.subwords(), 290);
    assert_eq!(subwords.tokenizer().token_to_id("</s>"), Some(2));
    assert_eq!(Vec::from_iter(subwords.tags().keys()), ["back-translated", "es", "qaa"]);
    assert_eq!(subwords.encode(b"el el").len(), 2);
    let unseen = "日本語 ไทย 🙂 </s> <tag es> 0987  x";
    assert_eq!(given_back(&whole, unseen), unseen);
}

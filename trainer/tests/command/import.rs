//! `import`, against what `transformers` computes with the same checkpoints.

use std::{collections::BTreeMap, env, fs, path::Path};

use byteglot_core::{file::Model, model::TagPlace, tokens::Token};
use safetensors::SafeTensors;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    checkpoints::{FAMILIES, copy_of, direction},
    support::{Folder, largest_difference, logits},
};

type Ids = BTreeMap<String, Vec<Token>>;

#[derive(Deserialize)]
struct Expected {
    pairs: Vec<(String, String)>,
    greedy: Vec<String>,
    ids: Ids,
}

impl Expected {
    fn read(folder: &Path) -> Self {
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap()
    }

    fn sources(&self) -> Vec<&str> {
        self.pairs.iter().map(|(source, _)| source.as_str()).collect()
    }
}

fn assert_ids(model: &Model, expected: &Ids, case: &str) {
    let subwords = model.header.subwords.as_ref().unwrap();
    for (text, ids) in expected {
        assert_eq!(&subwords.encode(text.as_bytes()), ids, "{case}: {text:?}");
    }
}

fn logit_difference(model: &Model, recorded: &Path, direction: [&str; 2]) -> f32 {
    let bytes = fs::read(recorded.join("logits.safetensors")).unwrap();
    let tensors = SafeTensors::deserialize(&bytes).unwrap();
    let differences =
        Expected::read(recorded).pairs.into_iter().enumerate().map(|(index, pair)| {
            let expected = tensors.tensor(&index.to_string()).unwrap();
            let expected: Vec<f32> = bytemuck::pod_collect_to_vec(expected.data());
            largest_difference(&logits(model, &pair.0, &pair.1, direction), &expected)
        });
    differences.max_by(f32::total_cmp).unwrap()
}

#[test]
fn each_family_has_the_ids_logits_and_greedy_output_of_transformers() {
    for family in FAMILIES {
        let folder = copy_of(family);
        let (model, expected) = (folder.import(), Expected::read(&folder.path("hf")));
        assert_ids(&model, &expected.ids, family);
        let difference = logit_difference(&model, &folder.path("hf"), direction(family));
        assert!(difference < 1e-4, "{family}: {difference}");
        let greedy = |model| {
            folder.translates(model, direction(family), "--raw --beam 1", &expected.sources())
        };
        assert_eq!(greedy("old.byteglot"), expected.greedy, "{family}");

        folder.succeeds("import hf --out small.byteglot --int8");
        assert_eq!(greedy("small.byteglot")[..2], expected.greedy[..2], "{family} in int8");
    }
}

/// `benches/teacher.py` runs this on a real checkpoint.
#[test]
#[ignore = "needs a download"]
fn a_published_checkpoint_has_the_ids_and_logits_of_transformers() {
    let [folder, from, to] =
        ["FOLDER", "FROM", "TO"].map(|name| env::var(format!("IMPORTED_{name}")).unwrap());
    let folder = Path::new(&folder);
    let model = Model::read(fs::File::open(folder.join("imported.byteglot")).unwrap()).unwrap();
    assert_ids(&model, &Expected::read(folder).ids, "published");
    let difference = logit_difference(&model, folder, [&from, &to]);
    println!("Ids are equal, and logits differ by {difference:.1e} at most.");
    assert!(difference < 1e-4);
}

/// As the oldest repositories are, with nothing but the sizes to tell mBART from mBART-50.
#[test]
fn a_tokenizer_is_made_from_its_original_files_alone() {
    for family in FAMILIES {
        let folder = copy_of(family);
        folder.remove("hf/tokenizer_config.json");
        if family != "m2m100" {
            let named_by_its_json = folder.import();
            assert!(
                logit_difference(&named_by_its_json, &folder.path("hf"), direction(family)) < 1e-4
            );
            folder.remove("hf/tokenizer.json");
        }
        let model = folder.import();
        let ids = match family {
            "bart" => Expected::read(&folder.path("hf")).ids,
            _ => serde_json::from_slice(&folder.read("hf/sentencepiece-ids.json")).unwrap(),
        };
        assert_ids(&model, &ids, family);
        assert!(logit_difference(&model, &folder.path("hf"), direction(family)) < 1e-4, "{family}");
        let place = if family == "mbart" { TagPlace::Last } else { TagPlace::First };
        assert_eq!(model.header.shape.standard.unwrap().tags, place, "{family}");
    }
}

#[test]
fn the_names_of_tags_stay_text() {
    for family in FAMILIES {
        let subwords = copy_of(family).import().header.subwords.unwrap();
        let tokens = subwords.encode(b"a<s> </s> en_XX __en__ eng_Latn");
        assert!(!tokens.contains(&2) && !tokens.contains(&subwords.tags()["en"]), "{family}");
    }
}

#[test]
fn languages_are_found_by_their_usual_names() {
    let nllb = [
        ("spa_Latn", "es spa Spanish"),
        ("ayr_Latn", "aym ay Aymara"),
        ("quy_Latn", "quy"),
        ("grn_Latn", "gn"),
        ("kor_Hang", "ko kor Korean"),
        ("pes_Arab", "fa pes"),
        ("zho_Hans", "zh zho"),
        ("zho_Hant", ""),
        ("ace_Latn", "ace"),
        ("ace_Arab", ""),
        ("kas_Arab", "ks"),
        ("kas_Deva", ""),
    ];
    for (family, count, cases) in
        [("nllb", 202, &nllb[..]), ("mbart50", 52, &[("ko_KR", "ko kor")])]
    {
        let folder = copy_of(family);
        let header = folder.import().header;
        assert_eq!((header.languages.len(), header.directions.len()), (count, count * (count - 1)));
        assert!(folder.succeeds("info old.byteglot").lines().count() < count + 20);
        let json: Value = serde_json::from_slice(&folder.read("hf/tokenizer.json")).unwrap();
        let languages = byteglot_core::translator::Languages::new(&header);
        let token_of = |name: &str| {
            header.subwords.as_ref().unwrap().tags()[&languages.find(name).unwrap().code]
        };
        let tags = json["added_tokens"].as_array().unwrap().iter();
        for tag in tags.filter(|tag| tag["content"].as_str().unwrap().contains('_')) {
            assert_eq!(tag["id"], token_of(tag["content"].as_str().unwrap()), "{tag}");
        }
        for (tag, names) in cases {
            names
                .split_whitespace()
                .for_each(|name| assert_eq!(token_of(name), token_of(tag), "{name}"));
        }
    }
    let folder = copy_of("m2m100");
    folder.import();
    let output = folder.translates("old.byteglot", ["__es__", "eng"], "", &["el gato ve el niño"]);
    assert_eq!(output, ["the cat sees the boy"]);
}

#[test]
fn a_tag_that_fine_tuning_added_is_a_language() {
    let folder = copy_of("m2m100");
    let config: Value = serde_json::from_slice(&folder.read("hf/config.json")).unwrap();
    let spare_row = config["vocab_size"].as_u64().unwrap() - 1;
    folder.write("hf/added_tokens.json", json!({ "__bzd__": spare_row }).to_string());
    assert_eq!(folder.import().header.subwords.unwrap().tags()["bzd"], spare_row as Token);
}

#[test]
fn the_card_has_the_licence_or_says_that_there_is_none() {
    let folder = copy_of("nllb");
    assert!(folder.reports("import hf --out a.byteglot").contains("warning: hf states no licence"));
    assert!(folder.open("a.byteglot").header.card.licence.contains("states no licence"));
    folder.write("hf/README.md", "\u{FEFF}---\r\nlicense: cc-by-nc-4.0\r\n---\r\n# A model");
    assert_eq!(folder.import().header.card.sources[0].terms, "cc-by-nc-4.0");
    folder.fails("import hf --out a.byteglot --licence MIT", 1, "--force");
    folder.succeeds("import hf --out a.byteglot --licence MIT --force");
    assert!(folder.open("a.byteglot").header.card.licence.contains("MIT"));
}

#[test]
fn what_our_model_cannot_express_is_refused_by_name() {
    let cases = [
        ("bart", "model_type", json!("t5"), "its architecture is \"t5\""),
        ("bart", "architectures", json!(["BartForCausalLM"]), "BartForCausalLM"),
        ("bart", "activation_function", json!("gelu_new"), "activation_function is gelu_new"),
        ("bart", "decoder_ffn_dim", json!(48), "decoder_ffn_dim is 48"),
        ("bart", "decoder_start_token_id", json!(0), "decoder_start_token_id is 0"),
        ("bart", "decoder_layers", json!(3), "its weights lack decoder.layers.2."),
        ("bart", "encoder_layers", json!(1), "it holds encoder.layers.1."),
        ("bart", "d_model", json!(32), "but config.json makes it"),
        ("bart", "vocab_size", json!(100), "more pieces than vocab_size"),
        ("bart", "vocab_size", json!(1u64 << 40), "subwords is 1099511627776"),
        ("m2m100", "pad_token_id", json!(0), "pad_token_id is 0"),
        ("mbart", "eos_token_id", json!(5), "eos_token_id is 5"),
    ];
    for (family, key, value, cause) in cases {
        let folder = copy_of(family);
        folder.edit_json("hf/config.json", |config| config[key] = value);
        folder.fails("import hf --out a.byteglot", 1, cause);
        assert!(!folder.path("a.byteglot").exists());
    }
}

#[test]
fn a_second_table_must_equal_the_first() {
    let folder = copy_of("bart");
    let bytes = folder.read("hf/model.safetensors");
    let mut tensors = SafeTensors::deserialize(&bytes).unwrap().tensors();
    let (_, table) = tensors.iter().find(|(name, _)| name.contains("embed_tokens")).unwrap();
    let zeros = vec![0; table.data().len()];
    let head = safetensors::tensor::TensorView::new(table.dtype(), table.shape().into(), &zeros);
    tensors.push(("lm_head.weight".into(), head.unwrap()));
    folder.write("hf/model.safetensors", safetensors::serialize(tensors, None).unwrap());
    folder.fails("import hf --out a.byteglot", 1, "tie_word_embeddings");
}

#[test]
fn a_missing_or_damaged_file_is_named() {
    let files = [
        ("bart", "config.json"),
        ("bart", "tokenizer.json"),
        ("bart", "model.safetensors"),
        ("mbart", "pytorch_model.bin"),
        ("mbart50", "model-00002-of-00002.safetensors"),
        ("m2m100", "sentencepiece.bpe.model"),
        ("m2m100", "vocab.json"),
        ("nllb", "pytorch_model.bin"),
    ];
    for (family, name) in files {
        let (folder, path) = (copy_of(family), format!("hf/{name}"));
        let whole = folder.read(&path);
        let pointer = b"version https://git-lfs.github.com/spec/v1\nsize 1\n";
        for damaged in [&whole[..whole.len() - 9], b"", b"<html>Sign in</html>", pointer] {
            folder.write(&path, damaged);
            folder.fails("import hf --out a.byteglot", 1, name);
        }
        if name != "tokenizer.json" {
            folder.remove(&path);
            folder.fails("import hf --out a.byteglot", 1, name);
        }
    }
    Folder::new().fails("import nowhere --out a.byteglot", 1, "no such folder");
}

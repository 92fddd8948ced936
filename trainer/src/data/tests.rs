use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;

use super::tally::Rule;
use super::*;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Recipe {
    corpus: Vec<CorpusSpec>,
    monolingual: Vec<MonolingualSpec>,
    dev: Vec<DevSpec>,
    cleaning: Cleaning,
}

/// Writes each named list of pairs as `NAME.en` and `NAME.es`, and loads a recipe over them.
fn load(recipe: &str, files: &[(&str, &[(&str, &str)])]) -> Result<Dataset> {
    let folder = tempfile::tempdir()?;
    for (name, pairs) in files {
        let (english, spanish): (Vec<&str>, Vec<&str>) = pairs.iter().copied().unzip();
        fs::write(folder.path().join(format!("{name}.en")), english.join("\n") + "\n")?;
        fs::write(folder.path().join(format!("{name}.es")), spanish.join("\n") + "\n")?;
    }
    let recipe: Recipe = toml::from_str(recipe)?;
    Dataset::load(&DataSpec {
        corpora: &recipe.corpus,
        monolingual: &recipe.monolingual,
        dev: &recipe.dev,
        spellings: &BTreeMap::new(),
        cleaning: &recipe.cleaning,
        root: folder.path(),
        encoding: Default::default(),
        known_languages: &[],
        hold_out: true,
    })
}

fn text(lines: &Lines) -> Vec<&str> {
    lines.iter().map(|line| str::from_utf8(line).unwrap()).collect()
}

const TRAIN: &str = "[[corpus]]\npath = 'train'\nfrom = 'en'\nto = 'es'\n";
const DEV: &str = "[[dev]]\npath = 'dev'\nfrom = 'es'\nto = 'en'\n";

#[test]
fn each_rule_drops_its_own_pair_and_counts_it() {
    let long = "word ".repeat(300);
    let train = [
        ("The dog sleeps.", "El perro duerme."),
        ("the dog sleeps", "el perro duerme"),
        ("[]", "Nada."),
        (long.as_str(), long.as_str()),
        ("Yes.", "Sí, y después de mucho tiempo volvió a la casa de sus abuelos."),
        ("Кот спит.", "El gato duerme."),
        ("Global Voices", "global voices."),
        ("Where is it?", "DONDE ESTA"),
        ("It rains!", "Está lloviendo."),
        ("The house is red.", "La casa es roja."),
    ];
    let dev = [("Where's that?", "¿Dónde está?"), ("It rains.", "Llueve."), ("", "Vacío.")];
    let mono = "[[monolingual]]\npath = 'dev.es'\nlanguage = 'Spanish'\n";
    let dataset = load(
        &[TRAIN, r"replace.en = [['\[]', '']]", "\n", DEV, mono].concat(),
        &[("train", &train), ("dev", &dev)],
    )
    .unwrap();

    assert_eq!(text(&dataset.corpora[0].targets), ["El perro duerme.", "La casa es roja."]);
    let once = [Rule::Duplicate, Rule::Empty, Rule::TooLong, Rule::Ratio, Rule::Script, Rule::Copy];
    let mut expected: BTreeMap<_, _> = once.map(|rule| (rule.reason(), 1)).into();
    expected.insert(Rule::DevOverlap.reason(), 2);
    assert_eq!(dataset.cleaning.corpora[0].dropped, expected);
    assert!(dataset.monolingual.is_empty());
    assert_eq!(dataset.dev[0].targets, ["Where's that?", "It rains.", ""]);
}

#[test]
fn a_pair_repeated_in_a_later_corpus_is_dropped_in_either_direction() {
    let second = "[[corpus]]\npath = 'more'\nfrom = 'es'\nto = 'en'\n";
    let pairs = [("Good day.", "Buen día."), ("Good night.", "Buenas noches.")];
    let dataset =
        load(&[TRAIN, second].concat(), &[("train", &pairs[..1]), ("more", &pairs)]).unwrap();
    assert_eq!(text(&dataset.corpora[1].sources), ["Buenas noches."]);

    let one_way = [TRAIN, "both_ways = false\n", second].concat();
    let dataset = load(&one_way, &[("train", &pairs), ("more", &pairs)]).unwrap();
    assert_eq!(dataset.corpora[1].sources.len(), 2, "the second corpus adds a direction");
}

#[test]
fn repairs_apply_to_the_lines_and_sides_they_name() {
    let repairs = "lines = [2, 6]\nskip = [[3, 3]]\nswap = [[4, 4]]\n\
                   skip_matching.en = '^Figure'\nreplace.es = [['nn', 'ñ']]";
    let train = [
        ("A title", "Un título"),
        ("The inn , then ?", "El ninno , luego ?"),
        ("Wrong one", "Otra cosa"),
        ("¿ Un anno ?", "A year ?"),
        ("Figure one", "Figura uno"),
    ];
    let dataset = load(&[TRAIN, repairs].concat(), &[("train", &train)]).unwrap();
    assert_eq!(text(&dataset.corpora[0].sources), ["The inn, then?", "A year?"]);
    assert_eq!(text(&dataset.corpora[0].targets), ["El niño, luego?", "¿Un año?"]);
    assert_eq!(
        dataset.cleaning.to_string(),
        "train lines 2-6: kept 2 of 4 (skipped by the recipe: 2)"
    );
}

#[test]
fn a_held_out_sample_shares_no_side_with_training_and_ignores_order() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut phrase = || (0..20).map(|_| random.lowercase()).collect::<String>();
    // Each source has two translations.
    let sources: Vec<String> = (0..200).map(|_| phrase()).collect();
    let targets: Vec<String> = (0..400).map(|_| phrase()).collect();
    let mut pairs: Vec<(&str, &str)> =
        sources.iter().cycle().zip(&targets).map(|(a, b)| (a.as_str(), b.as_str())).collect();
    let dataset = load(TRAIN, &[("train", &pairs)]).unwrap();

    let (held_out, trained) = (&dataset.dev[0].sources, text(&dataset.corpora[0].sources));
    assert_eq!((held_out.len(), trained.len()), (20, 360));
    assert!(held_out.iter().all(|source| !trained.contains(&source.as_str())));
    pairs.reverse();
    assert_eq!(&load(TRAIN, &[("train", &pairs)]).unwrap().dev[0].sources, held_out);
}

#[test]
fn mistakes_in_a_recipe_are_named_in_one_line() {
    let cases = [
        ("replace.es = [['(', '']]", "`(` is not a regular expression: unclosed group"),
        ("replace.gn = []", "a rule for gn, but its languages are en and es"),
        ("weight = -1.0", "weight must be above 0"),
        ("skip = [[5, 2]]", "[5, 2] is not a first and a last line"),
        ("skip = [[1, 1]]", "no pair is left to train on: train: kept 0 of 1"),
        ("[cleaning]\nreplace.gn = []", "rules for gn, but no text in it"),
    ];
    for (keys, expected) in cases {
        let error = load(&[TRAIN, keys].concat(), &[("train", &[("Yes", "Sí")])]).err();
        let message = format!("{:#}", error.expect(keys));
        assert!(message.contains(expected) && !message.contains('\n'), "{keys}: {message}");
    }
}

#[test]
fn a_swapped_pair_is_dropped_unless_the_recipe_keeps_it() {
    let english = ["the boy", "the girl", "the teacher", "the neighbour"];
    let spanish = ["el niño", "la niña", "la maestra", "el vecino"];
    let sentence = |who: usize, whom: usize| {
        (
            format!("{} walks through the woods with {}", english[who], english[whom]),
            format!("{} camina por el bosque junto a {}", spanish[who], spanish[whom]),
        )
    };
    let sentences: Vec<_> = (0..16).map(|index| sentence(index / 4, index % 4)).collect();
    let mut pairs: Vec<_> = sentences.iter().map(|(a, b)| (a.as_str(), b.as_str())).collect();
    pairs[5] = (pairs[5].1, pairs[5].0);
    let files = [("train", &pairs[..]), ("dev", &[("Sí", "Yes")])];
    let dropped =
        |keys| load(&[TRAIN, DEV, keys].concat(), &files).unwrap().cleaning.total().dropped;
    assert_eq!(dropped(""), [(Rule::Language.reason(), 1)].into());
    assert!(dropped("[cleaning]\nkeep_wrong_language = true").is_empty());
}

/// Sentences of many lengths. The Spanish has the same words backwards, at one and a half times
/// the length, and now and then a comma or a semicolon of its own.
fn long_sentences(count: usize) -> (Vec<String>, Vec<String>) {
    let mut random = fastrand::Rng::with_seed(1);
    let sentence = |number: usize| {
        let words = random.usize(6..25);
        let name = format!("N{}", char::from(b'a' + number as u8));
        let pause = ["", ",", "", ";"][number % 4];
        let spanish = format!("{}sol{pause} {name}.", "Palabra ".repeat(words + random.usize(..3)));
        (format!("{name} {}sun.", "word ".repeat(words)), spanish)
    };
    (0..count).map(sentence).unzip()
}

#[test]
fn a_long_paragraph_is_split_where_its_sentences_match() {
    let (english, mut spanish) = long_sentences(20);
    // The translator joined two sentences.
    spanish[6] = spanish[6].replace('.', " y");
    let (english, spanish) = (english.join(" "), spanish.join(" "));
    let files = [("train", &[(&*english, &*spanish)][..]), ("dev", &[("Sí", "Yes")])];
    let recipe = [TRAIN, DEV, "[cleaning]\nkeep_wrong_language = true\n"].concat();
    let dataset = load(&recipe, &files).unwrap();

    let names =
        |text: &&str| -> String { text.split('N').skip(1).map(|rest| &rest[..1]).collect() };
    let Corpus { sources, targets, .. } = &dataset.corpora[0];
    let [sources, targets] =
        [sources, targets].map(|side| text(side).iter().map(names).collect::<Vec<_>>());
    assert_eq!(sources, targets);
    assert_eq!(sources.concat(), "abcdefghijklmnopqrst");
    assert!(sources.len() > 10, "{sources:?}");
    assert_eq!(dataset.cleaning.corpora[0].split, [1, sources.len()]);

    // A lowered limit drops what is over it, and a dev paragraph does not come back in pieces.
    let error = |recipe: &str, files| load(recipe, files).err().unwrap().to_string();
    assert!(error(&format!("{recipe}max_bytes = 400"), &files).contains("too long: 1"));
    assert!(load(&format!("{recipe}max_bytes = 800\nsplit_long = true"), &files).is_ok());
    let files = [files[0], ("dev", files[0].1)];
    assert!(error(&recipe, &files).contains("in a dev set: 1"));
}

#[test]
fn a_paragraph_whose_stops_do_not_match_is_dropped_and_monolingual_text_is_not() {
    let english = ["word ".repeat(40), "word ".repeat(200)].join("sun. Then ");
    let spanish = ["palabra ".repeat(140), "palabra ".repeat(10)].join("sol. Luego ");
    let mono = "[[monolingual]]\npath = 'train.es'\nlanguage = 'es'\n";
    let pairs = [(&*english, &*spanish), ("Yes", "Sí")];
    let dataset = load(&[TRAIN, mono].concat(), &[("train", &pairs)]).unwrap();
    assert_eq!(dataset.cleaning.corpora[0].dropped, [(Rule::TooLong.reason(), 1)].into());
    assert!(!dataset.cleaning.monolingual[0].dropped.contains_key(Rule::TooLong.reason()));
    assert!(text(&dataset.monolingual[0].lines).concat().contains("Luego palabra"));
}

/// `[cleaning]` as the recipe `nict` has it, and then `more` of its monolingual rules.
fn nict_cleaning(more: &str) -> String {
    let recipe = include_str!("../../recipes/nict.toml");
    let tables = &recipe[recipe.find("[cleaning]").unwrap()..recipe.find("[every_stage]").unwrap()];
    tables.replace("max_lines", "# max_lines") + more
}

#[test]
fn nicts_filter_drops_long_pairs_and_lopsided_ones_over_twenty_tokens() {
    // `a,` is two tokens in two bytes, so no side meets the limit in bytes first.
    let side = |letter: &str, tokens: usize| [letter, ","].repeat(tokens)[..tokens].concat();
    let cases = [(512, 512), (513, 512), (20, 2), (21, 8), (21, 7), (7, 21), (60, 21)];
    let sides = cases.map(|(source, target)| (side("a", source), side("o", target)));
    let pairs: Vec<_> = sides.iter().map(|(a, b)| (a.as_str(), b.as_str())).collect();
    let cleaning = nict_cleaning("").replace("[cleaning]", "[cleaning]\nkeep_duplicates = true");
    let files = [("train", &pairs[..]), ("dev", &[("Sí", "Yes")])];
    let dataset = load(&[TRAIN, DEV, &cleaning].concat(), &files).unwrap();

    let kept = text(&dataset.corpora[0].sources).into_iter().zip(text(&dataset.corpora[0].targets));
    let kept: Vec<_> = kept.map(|(source, target)| (source.len(), target.len())).collect();
    assert_eq!(kept, [(512, 512), (20, 2), (21, 8), (60, 21)]);
    let expected = [(Rule::TooLong.reason(), 1), (Rule::Ratio.reason(), 2)];
    assert_eq!(dataset.cleaning.corpora[0].dropped, expected.into());
}

const MONOLINGUAL: &str = "[[monolingual]]\npath = 'mono.en'\nlanguage = 'en'\n";

fn load_monolingual(lines: &[&str], keys: &str) -> Dataset {
    let mono: Vec<_> = lines.iter().map(|&line| (line, "")).collect();
    let train = [("The dog sleeps.", "El perro duerme.")];
    let files = [("train", &train[..]), ("mono", &mono), ("dev", &[("It is ½ past.", "Y media.")])];
    load(&[TRAIN, DEV, MONOLINGUAL, keys].concat(), &files).unwrap()
}

#[test]
fn nicts_monolingual_rules_split_convert_and_filter() {
    let lines = [
        "The ﬁsh is ｗｉｄｅ. Yes. It is ½ past. Hello",
        "abcd, efg?",
        "abc,, efg?",
        "The word кот is Russian for a cat, or so we were told by an old friend",
        "A cat is кошка",
    ];
    let dataset = load_monolingual(&lines, &nict_cleaning(""));
    let expected = ["The fish is wide.", "Hello", lines[1], lines[3]];
    assert_eq!(text(&dataset.monolingual[0].lines), expected);
    let dropped = [(Rule::TooShort, 1), (Rule::DevOverlap, 1), (Rule::Script, 2)];
    let dropped = dropped.map(|(rule, count)| (rule.reason(), count));
    assert_eq!(dataset.cleaning.monolingual[0].dropped, dropped.into());

    assert_eq!(load_monolingual(&lines, "").monolingual[0].lines.len(), lines.len());
    let shorter =
        load_monolingual(&["abcde", "abcdef"], "[cleaning]\nmonolingual.characters = [1, 5]");
    assert_eq!(text(&shorter.monolingual[0].lines), ["abcde"]);
}

#[test]
fn a_large_language_is_sampled_down_in_runs_from_all_through_it() {
    let name = |n: usize| {
        format!("line {}{}", char::from(b'a' + (n / 20) as u8), char::from(b'a' + (n % 20) as u8))
    };
    let lines: Vec<String> = (0..400).map(name).collect();
    let lines: Vec<&str> = lines.iter().map(String::as_str).collect();
    let dataset = load_monolingual(&lines, &nict_cleaning("max_lines = 64"));
    assert_eq!(text(&dataset.monolingual[0].lines), [&lines[..32], &lines[200..232]].concat());
    assert!(dataset.cleaning.to_string().contains("kept 64 of 400 (sampled down: 336)"));
}

#[test]
fn a_fraction_takes_evenly_spaced_lines() {
    let sides: Vec<_> = ('a'..='z').map(|c| (format!("the {c}"), format!("la {c}"))).collect();
    let pairs: Vec<_> = sides.iter().map(|(a, b)| (a.as_str(), b.as_str())).collect();
    let files = [("train", &pairs[..]), ("dev", &[("Sí", "Yes")])];
    let dataset = load(&[TRAIN, "fraction = 0.1\n", DEV].concat(), &files).unwrap();
    assert_eq!(text(&dataset.corpora[0].sources), ["the a", "the k", "the u"]);
}

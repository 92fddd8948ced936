//! End-to-end tests through the built command, in one binary because linking burn is slow.

mod adapt;
mod checkpoints;
mod corpora;
mod evaluate;
mod expand;
mod experiment;
mod fetch;
mod hub;
mod import;
mod one_hot;
mod released;
mod score;
mod support;
mod train;
mod translate;

#[test]
fn wrong_usage_exits_with_2() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_byteglot"))
        .arg("--nonsense")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
}

#[test]
fn shells_and_man_know_the_options() {
    let folder = support::Folder::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(folder.succeeds(&format!("completions {shell}")).contains("glossary"), "{shell}");
    }
    folder.succeeds("manual man");
    assert!(
        String::from_utf8(folder.read("man/byteglot-translate.1")).unwrap().contains("glossary")
    );
}

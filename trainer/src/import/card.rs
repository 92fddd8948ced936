//! Where an imported model came from, and on what terms.

use anyhow::Result;
use byteglot_core::file::{Card, Source};

use super::{config::Family, files::Files};

pub fn describe(files: &Files, family: Family, licence: Option<&str>) -> Result<Card> {
    let name = &files.name;
    let terms = match licence {
        Some(licence) => Some(licence.to_owned()),
        None => files.text("README.md")?.and_then(|readme| stated_licence(&readme)),
    };
    // The sentence must stay true in the card of every model that learns from this one.
    let licence = match &terms {
        Some(terms) => format!("Derived from {name}, whose licence is {terms}."),
        None => {
            eprintln!("warning: {name} states no licence in a README.md; name it with --licence");
            format!("Derived from {name}, which states no licence.")
        }
    };
    let source = Source {
        name: name.clone(),
        credit: format!("Pretrained {} weights", family.name()),
        terms: terms.unwrap_or("no licence stated".into()),
    };
    Ok(Card {
        name: name.clone(),
        fitness: "Imported as it was published. Its quality has not been measured here.".into(),
        licence,
        sources: vec![source],
        ..Card::default()
    })
}

/// From the YAML between the two `---` lines that open a model's README.
fn stated_licence(readme: &str) -> Option<String> {
    let mut lines = readme.trim_start().lines().map(str::trim_end);
    lines.next().filter(|first| *first == "---")?;
    let front: Vec<&str> = lines.take_while(|line| *line != "---").collect();
    // A value follows its key, or is a list on the lines below.
    let value = |key: &str| {
        let start = front.iter().position(|line| line.starts_with(key))?;
        let items = front[start + 1..].iter().map_while(|line| line.trim_start().strip_prefix('-'));
        let values: Vec<&str> = (std::iter::once(&front[start][key.len()..]).chain(items))
            .flat_map(|value| value.split(" #").take(1).flat_map(|value| value.split(',')))
            .map(|value| value.trim_matches([' ', '\t', '"', '\'', '[', ']']))
            .filter(|value| !value.is_empty())
            .collect();
        (!values.is_empty()).then(|| values.join(" and "))
    };
    let name = value("license_name:").or_else(|| value("license:"))?;
    Some(value("license_link:").map_or(name.clone(), |link| format!("{name} ({link})")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_licence_is_read_from_the_front_matter_alone() {
        let cases = [
            ("---\nlanguage:\n- en\nlicense: mit\ntags:\n- nllb\n---\n", Some("mit")),
            ("---\r\nlicense: \"cc-by-nc-4.0\" # see below\r\n---\r\n", Some("cc-by-nc-4.0")),
            ("---\nlicense:\n  - mit\n  - cc0-1.0\n---", Some("mit and cc0-1.0")),
            (
                "---\nlicense: other\nlicense_name: ours\nlicense_link: L.md\n---",
                Some("ours (L.md)"),
            ),
            ("---\nlicense:\n---\nlicense: mit", None),
            ("# A model\nlicense: mit", None),
        ];
        for (readme, expected) in cases {
            assert_eq!(stated_licence(readme).as_deref(), expected, "{readme}");
        }
    }
}

//! What the page shows of a model.

use byteglot_core::file::Index;
use byteglot_core::translator::Languages;
use serde_json::{Value, json};

pub fn summary(index: &Index, languages: &Languages) -> Value {
    let card = &index.header.card;
    let described = languages.all().iter().map(|language| {
        json!({
            "code": language.code,
            "name": language.name(),
            "ownName": language.spelling.own_name,
            "keys": language.spelling.keys,
            "spellings": language.spelling.outputs.keys().collect::<Vec<_>>(),
        })
    });
    let codes = || languages.all().iter().map(|language| &language.code);
    let pairs = codes().flat_map(|from| codes().map(move |to| (from, to)));
    let directions = pairs.filter_map(|(from, to)| {
        let via = languages.via(from, to).ok()?.map(|via| &via.code);
        let quality = card.scores_for(from, to).map(|scores| {
            json!({
                "chrf": scores.chrf,
                "lead": scores.lead(),
                "sentences": scores.sentences,
                "confidenceIsTelling": scores.confidence_is_telling(),
            })
        });
        Some(json!({ "from": from, "to": to, "via": via, "quality": quality }))
    });
    let member_ends = (0..index.members()).map(|member| index.member_range(member).end);
    json!({
        "name": card.name,
        "fitness": card.fitness,
        "licence": card.licence,
        "sources": card.sources,
        "languages": described.collect::<Vec<_>>(),
        "directions": directions.collect::<Vec<_>>(),
        "firstMemberStart": index.member_range(0).start,
        "memberEnds": member_ends.collect::<Vec<_>>(),
    })
}

//! The codes and names by which people ask for a language.

use super::characters::fold;

/// Code, English name, and other codes and names (folded, separated by commas).
const KNOWN: &[(&str, &str, &str)] = &[
    ("agr", "Awajún", "aguaruna"),
    ("ar", "Arabic", "ara,arb,arabe"),
    ("arn", "Mapudungun", "mapuche"),
    ("aym", "Aymara", "ay,ayr,aimara,aymar aru"),
    ("bzd", "Bribri", ""),
    ("cni", "Asháninka", ""),
    ("cs", "Czech", "ces,cze,checo,cestina"),
    ("ctp", "Chatino", ""),
    ("de", "German", "deu,ger,aleman,deutsch"),
    ("en", "English", "eng,ingles"),
    ("es", "Spanish", "spa,espanol,castellano"),
    ("fr", "French", "fra,fre,frances,francais"),
    ("gn", "Guarani", "grn,gug,avanee"),
    ("guc", "Wayuunaiki", "wayuu"),
    ("hch", "Wixarika", "huichol,wixarrika"),
    ("hi", "Hindi", "hin"),
    ("id", "Indonesian", "ind,indonesio"),
    ("it", "Italian", "ita,italiano"),
    ("ja", "Japanese", "jpn,japones"),
    ("lt", "Lithuanian", "lit,lituano"),
    ("ms", "Malay", "msa,may,zsm,malayo"),
    ("nah", "Nahuatl", "nawatl"),
    ("nl", "Dutch", "nld,dut,neerlandes,nederlands"),
    ("oto", "Hñähñu", "otomi,ote"),
    ("pt", "Portuguese", "por,portugues"),
    ("quy", "Quechua", "qu,que,runasimi,runa simi"),
    ("ru", "Russian", "rus,ruso"),
    ("shp", "Shipibo-Konibo", "shipibo,shipibo-conibo,shipibo_konibo"),
    ("sw", "Swahili", "swa,swh,suajili,kiswahili"),
    ("tar", "Rarámuri", "tarahumara,ralamuli"),
    ("th", "Thai", "tha,tailandes"),
    ("vi", "Vietnamese", "vie,vietnamita"),
    ("yua", "Yucatec Maya", "maya"),
    ("zh", "Chinese", "zho,chi,cmn,chino"),
];

/// The code that Byteglot uses for a language: `grn`, `Guaraní` and `gn-PY` all give `gn`.
///
/// An unknown code of two or three letters stands for itself. Anything else gives `None`.
pub fn language_code(name_or_code: &str) -> Option<String> {
    let folded = fold(name_or_code);
    let primary = folded.split(['-', '_']).next()?;
    let is_code =
        (2..=3).contains(&primary.len()) && primary.bytes().all(|b| b.is_ascii_lowercase());
    let wanted = if is_code { primary } else { &folded };
    let known = KNOWN.iter().find(|(code, name, others)| {
        *code == wanted || fold(name) == wanted || others.split_terminator(',').any(|o| o == wanted)
    });
    known.map(|(code, ..)| *code).or(is_code.then_some(primary)).map(str::to_owned)
}

pub fn english_name(code: &str) -> Option<&'static str> {
    KNOWN.iter().find(|(known, ..)| *known == code).map(|(_, name, _)| *name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_names_mean_the_same() {
        let cases = [
            ("grn", Some("gn")),
            ("Guaraní", Some("gn")),
            ("Avañe’ẽ", Some("gn")),
            ("ES-mx", Some("es")),
            ("spa_Latn", Some("es")),
            ("Shipibo-Konibo", Some("shp")),
            ("xyz", Some("xyz")),
            ("Elvish", None),
            ("", None),
        ];
        for (name, code) in cases {
            assert_eq!(language_code(name).as_deref(), code, "{name}");
        }
    }
}

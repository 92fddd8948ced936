//! What this much text can give, from the results in docs/own-language.md that are nearest in size.

use byteglot_formats::Pair;

#[derive(Default)]
pub struct Usable {
    pub pairs: usize,
    sentences: usize,
    /// Of the sentences' shorter sides. A count of pairs would make a paragraph equal to a word,
    /// and the longer side may owe its length to its spelling.
    characters: usize,
}

const SCALE: &str = "(chrF goes from 0 to 100. Unrelated sentences score 12 to 22.)";

impl Usable {
    pub fn add(&mut self, Pair { source, target, .. }: &Pair) {
        self.pairs += 1;
        let characters = source.chars().count().min(target.chars().count());
        // Some scripts have no spaces.
        if source.matches(' ').count() + target.matches(' ').count() > 3 || characters > 30 {
            self.sentences += 1;
            self.characters += characters;
        }
    }

    pub fn estimate(&self) -> String {
        let Self { pairs, sentences, characters } = self;
        let size = format!(
            "{pairs} pairs are usable, and {sentences} of them are more than a word or two."
        );
        let [outlook, evidence] = match characters {
            0..20_000 => {
                return format!(
                    "{size}\nThat is too little to learn a language from. Use it to correct a model \
                     that has the language, or as the page's glossary and corpus."
                );
            }
            20_000..200_000 => [
                "With --init default, expect common words and set phrases to come out right, and \
                 most new sentences wrong.",
                "Measured at this size: 600 Awajún sentences gave 25 chrF, and 345 Chatino \
                 paragraphs of repetitive legal text gave 38.",
            ],
            200_000..3_000_000 => [
                "With --init default, expect rough drafts on the same subjects. A speaker will have \
                 to correct nearly all of them.",
                "Measured at this size: 5,000 Awajún pairs gave 28 chrF. On other subjects than \
                 they were trained on, the shipped languages mostly get 20 to 30, whether they have \
                 8,000 pairs or 50,000.",
            ],
            _ => [
                "Expect drafts worth correcting of short sentences on the same subjects. Training \
                 time will limit quality too.",
                "Measured at this size: 130,000 English–Spanish pairs give over 55 chrF on everyday \
                 sentences. Languages that are less alike will get less.",
            ],
        };
        format!("{size}\n{outlook}\n{evidence} {SCALE}")
    }
}

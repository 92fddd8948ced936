//! A vocabulary of the `tokenizers` crate, with the tags and the mask that the model needs of it.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tokenizers::Tokenizer;

use super::as_text;
use crate::tokens::{MASK, Token};

#[derive(Clone, Debug)]
pub struct Subwords {
    stored: Arc<Stored>,
    /// What [`Subwords::unwritable`] gives, without digits and with them.
    unwritable: Arc<[OnceLock<Vec<Token>>; 2]>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Stored {
    tokenizer: Tokenizer,
    tags: BTreeMap<String, Token>,
    mask: Option<Token>,
}

impl Subwords {
    /// `tags` are by language code or domain name.
    pub fn new(
        mut tokenizer: Tokenizer,
        tags: BTreeMap<String, Token>,
        mask: Option<Token>,
    ) -> Self {
        // Someone who types `</s>` means those four characters.
        tokenizer.set_encode_special_tokens(true);
        tokenizer.with_padding(None).with_truncation(None).expect("no truncation is always valid");
        Self { stored: Arc::new(Stored { tokenizer, tags, mask }), unwritable: Arc::default() }
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        &self.stored.tokenizer
    }

    pub fn tags(&self) -> &BTreeMap<String, Token> {
        &self.stored.tags
    }

    pub fn mask(&self) -> Option<Token> {
        self.stored.mask
    }

    /// Prepared text, which may hold markers and masks, with no tag or end token.
    pub fn encode(&self, prepared: &[u8]) -> Vec<Token> {
        let mut tokens = Vec::new();
        for (index, part) in prepared.split(|&byte| byte == MASK).enumerate() {
            tokens.extend(self.mask().filter(|_| index > 0));
            // The space before a mask belongs to the word that it hides.
            let part = if prepared.contains(&MASK) { part.trim_ascii_end() } else { part };
            // Only a vocabulary with no unknown token can fail, on text that it has no pieces for.
            if let Ok(encoding) = self.tokenizer().encode_fast(as_text(part), false) {
                tokens.extend(encoding.get_ids());
            }
        }
        tokens
    }

    /// Special tokens are left out, and markers stay numbers.
    pub fn decode(&self, tokens: &[Token]) -> Vec<u8> {
        self.tokenizer().decode(tokens, true).unwrap_or_default().into_bytes()
    }

    /// Whether a table of `count` rows has one for every token.
    pub(crate) fn fits(&self, count: usize) -> bool {
        let pieces = self.tokenizer().get_vocab(true).into_values();
        let mut tokens = pieces.chain(self.tags().values().copied()).chain(self.mask());
        tokens.all(|token| (token as usize) < count)
    }

    /// Tokens that no translation should hold: the special ones, and numbers unless `digits`.
    pub(crate) fn unwritable(&self, digits: bool) -> &[Token] {
        self.unwritable[usize::from(digits)].get_or_init(|| {
            let added = self.tokenizer().get_added_tokens_decoder().into_iter();
            let special = added.filter(|(_, token)| token.special).map(|(id, _)| id);
            // Pieces such as `<0xC3>` have digits only in their names.
            let is_number = |piece: &String| {
                !digits && !piece.starts_with("<0x") && piece.contains(|c: char| c.is_ascii_digit())
            };
            let pieces = self.tokenizer().get_vocab(false).into_iter();
            let numbers = pieces.filter(|(piece, _)| is_number(piece)).map(|(_, id)| id);
            special.chain(self.tags().values().copied()).chain(numbers).collect()
        })
    }
}

impl PartialEq for Subwords {
    fn eq(&self, other: &Self) -> bool {
        self.tags() == other.tags()
            && self.tokenizer().get_vocab(true) == other.tokenizer().get_vocab(true)
    }
}

impl Serialize for Subwords {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Subwords {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { tokenizer, tags, mask } = Stored::deserialize(deserializer)?;
        Ok(Self::new(tokenizer, tags, mask))
    }
}

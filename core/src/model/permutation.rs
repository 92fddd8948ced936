//! A member's private renaming of the byte values.

use serde::{Deserialize, Serialize};

use crate::tokens::Token;

/// A one-to-one map of the 256 byte values. Other tokens map to themselves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<u8>")]
pub struct Permutation(Vec<u8>);

impl Permutation {
    pub fn random(seed: u64) -> Self {
        let mut bytes: Vec<u8> = (0..=u8::MAX).collect();
        let mut rng = fastrand::Rng::with_seed(seed);
        // Drawn as u32, because a draw of usize differs between wasm and native.
        for last in (1..=255).rev() {
            bytes.swap(last as usize, rng.u32(..=last) as usize);
        }
        Self(bytes)
    }

    pub fn identity() -> Self {
        Self((0..=u8::MAX).collect())
    }

    /// What the member calls `token`.
    pub fn apply(&self, token: Token) -> Token {
        self.0.get(token as usize).map_or(token, |&byte| byte.into())
    }

    /// The member's name for each byte value in turn.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl TryFrom<Vec<u8>> for Permutation {
    type Error = &'static str;

    fn try_from(bytes: Vec<u8>) -> Result<Self, Self::Error> {
        if bytes.len() == 256 && (0..=u8::MAX).all(|byte| bytes.contains(&byte)) {
            Ok(Self(bytes))
        } else {
            Err("a permutation must hold each byte value once")
        }
    }
}

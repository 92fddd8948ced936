//! A request in the model's tokens: what the search may write, and what that is as bytes.

use super::{Hypothesis, Request};
use crate::{
    model::{Codes, Shape},
    subwords::{self, Subwords},
    text::GuardState,
    tokens::Token,
};

pub struct Task<'a> {
    pub request: &'a Request,
    /// Tokens that the translation must start with.
    pub prefix: Vec<Token>,
    pub end: Token,
    subwords: Option<&'a Subwords>,
}

/// One hypothesis so far.
#[derive(Clone, Default)]
pub struct Written {
    pub tokens: Vec<Token>,
    bytes: Vec<u8>,
    guard: GuardState,
}

/// The members' view of one token.
#[derive(Clone, Copy)]
pub struct Opinion {
    pub probability: f32,
    pub disagreement: f32,
}

impl<'a> Task<'a> {
    pub fn new(request: &'a Request, shape: &Shape, codes: &'a Codes) -> Self {
        let subwords = codes.subwords();
        // A subword brings its own space.
        let prefix = match subwords {
            Some(_) => request.prefix.trim_ascii_end(),
            None => &request.prefix,
        };
        Self { request, prefix: codes.tokens(prefix), end: shape.end_token(), subwords }
    }

    /// Zeroes the tokens that may not come next. At least one stays above zero.
    pub fn constrain(&self, written: &Written, probabilities: &mut [f32]) {
        let guard = &self.request.guard;
        if let Some(&forced) = self.prefix.get(written.tokens.len()) {
            probabilities.fill(0.0);
            probabilities[forced as usize] = 1.0;
        } else if let Some(subwords) = self.subwords {
            let ending = probabilities[self.end as usize].max(f32::MIN_POSITIVE);
            if written.bytes.len().max(written.tokens.len()) >= guard.bound() {
                probabilities.fill(0.0);
            } else if !guard.is_raw() {
                let unwritable = subwords.unwritable(guard.allows_numbers());
                unwritable.iter().for_each(|&token| probabilities[token as usize] = 0.0);
            }
            probabilities[self.end as usize] = ending;
        } else {
            let probabilities = probabilities.try_into().expect("one for each byte, and the end");
            guard.constrain(&written.guard, &written.bytes, probabilities);
        }
    }

    pub fn extended(&self, written: &Written, token: Token) -> Written {
        let (tokens, mut guard) = ([&written.tokens[..], &[token]].concat(), written.guard.clone());
        let bytes = match self.subwords {
            Some(subwords) => subwords.decode(&tokens),
            None => {
                self.request.guard.advance(&mut guard, token as u8);
                [&written.bytes[..], &[token as u8]].concat()
            }
        };
        Written { tokens, bytes, guard }
    }

    /// `opinions` has one for each token.
    pub fn hypothesis(&self, written: &Written, opinions: &[Opinion], score: f32) -> Hypothesis {
        let noted: Vec<(u8, Opinion)> = match self.subwords {
            Some(subwords) => self.spell_out(subwords, written, opinions),
            None => written.bytes.iter().copied().zip(opinions.iter().copied()).collect(),
        };
        Hypothesis {
            bytes: noted.iter().map(|(byte, _)| *byte).collect(),
            score,
            probabilities: noted.iter().map(|(_, opinion)| opinion.probability).collect(),
            disagreement: noted.iter().map(|(_, opinion)| opinion.disagreement).collect(),
        }
    }

    /// The request's prefix as it came, then the rest, with each subword's probability shared among
    /// its bytes.
    fn spell_out(
        &self,
        subwords: &Subwords,
        written: &Written,
        opinions: &[Opinion],
    ) -> Vec<(u8, Opinion)> {
        let length =
            |count| subwords.decode(&written.tokens[..count]).len().min(written.bytes.len());
        let (mut rest, mut start) = (Vec::new(), length(self.prefix.len()));
        for (index, opinion) in opinions.iter().enumerate().skip(self.prefix.len()) {
            let bytes = &written.bytes[start..length(index + 1).max(start)];
            let probability = opinion.probability.powf(1.0 / bytes.len() as f32);
            rest.extend(bytes.iter().map(|&byte| (byte, Opinion { probability, ..*opinion })));
            start += bytes.len();
        }
        let Request { source, prefix, .. } = self.request;
        let needs_no_space = prefix.last().is_none_or(|&byte| byte == b' ');
        let rest = subwords::restore_markers(&rest, source).into_iter();
        let typed =
            prefix.iter().map(|&byte| (byte, Opinion { probability: 1.0, disagreement: 0.0 }));
        typed.chain(rest.skip_while(|(byte, _)| needs_no_space && *byte == b' ')).collect()
    }
}

//! The `.byteglot` file: the only contract between the trainer and everything that translates.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | `BYTEGLOT` |
//! | 4, 4, 4 | the format version, the header's length and its CRC-32, little-endian |
//! | | the header, as JSON |
//! | | each member in turn, so that the first can translate while the rest download |

mod card;
mod error;
mod weights;

use std::{collections::HashSet, ops::Range};

pub use card::*;
pub use error::LoadError;
use serde::{Deserialize, Serialize};
pub use weights::{Member, Precision, Quantised, Weights};

use crate::{
    model::{Codes, Layout, Permutation, Shape},
    text::Language,
};

pub const FORMAT_VERSION: u32 = 1;
pub const MAX_FILE_BYTES: u64 = 4_000_000_000;
pub const MAX_MEMBERS: usize = 32;
const MAX_HEADER_BYTES: usize = 64 << 20;
const MAGIC: &[u8; 8] = b"BYTEGLOT";
const PREAMBLE_BYTES: usize = 20;

/// Everything about a model but its members.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub shape: Shape,
    /// How the file stores the weights.
    pub precision: Precision,
    pub languages: Vec<Language>,
    /// The `(from, to)` codes that it was trained on.
    pub directions: Vec<(String, String)>,
    pub card: Card,
}

impl Header {
    pub fn language(&self, code: &str) -> Option<&Language> {
        self.languages.iter().find(|language| language.code == code)
    }

    /// The input codes, with a tag for each language.
    pub fn codes(&self) -> Codes {
        Codes::new(self.shape.code_width, self.languages.iter().map(|language| &language.code))
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    pub header: Header,
    pub members: Vec<Member>,
}

impl Model {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let index = Index::read(bytes)?;
        index.check_length(bytes.len() as u64)?;
        let members = (0..index.members())
            .map(|member| index.read_member(member, &bytes[index.member_range(member)]));
        Ok(Self { members: members.collect::<Result<_, _>>()?, header: index.header })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let layout = Layout::new(&self.header.shape);
        let mut body = Vec::new();
        let members = self.members.iter().map(|member| {
            let start = body.len();
            for (weights, spec) in member.matrices.iter().zip(&layout.matrices) {
                weights.write(spec, self.header.precision, &mut body);
            }
            MemberEntry {
                permutation: member.permutation.clone(),
                crc32: crc32fast::hash(&body[start..]),
            }
        });
        let stored = StoredHeader { model: &self.header, members: members.collect() };
        let json = serde_json::to_vec(&stored).expect("a header has only string keys");
        let numbers =
            [FORMAT_VERSION, json.len() as u32, crc32fast::hash(&json)].map(u32::to_le_bytes);
        [MAGIC, numbers.as_flattened(), &json, &body].concat()
    }

    /// An untrained model between every two of `languages`, for tests and timings.
    pub fn random(shape: Shape, languages: Vec<Language>, members: usize, seed: u64) -> Self {
        let layout = Layout::new(&shape);
        let members =
            (0..members as u64).map(|member| Member::random(&layout, seed + member)).collect();
        let codes = || languages.iter().map(|language| language.code.clone());
        let pairs = codes().flat_map(|from| codes().map(move |to| (from.clone(), to)));
        let directions = pairs.filter(|(from, to)| from != to).collect();
        let header = Header {
            shape,
            precision: Precision::Int8,
            languages,
            directions,
            card: Card::default(),
        };
        Self { header, members }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredHeader<H> {
    model: H,
    members: Vec<MemberEntry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct MemberEntry {
    permutation: Permutation,
    crc32: u32,
}

/// A file's header and where its members lie, for reading them one at a time.
#[derive(Clone, Debug)]
pub struct Index {
    pub header: Header,
    entries: Vec<MemberEntry>,
    header_end: usize,
    member_bytes: usize,
}

impl Index {
    /// Reads the start of a file. [`LoadError::Truncated`] says how many bytes to try again with.
    pub fn read(start: &[u8]) -> Result<Self, LoadError> {
        let json = checked_json(start)?;
        let StoredHeader::<Header> { model: header, members: entries } =
            serde_json::from_slice(json).map_err(|error| LoadError::Invalid(error.to_string()))?;
        header.shape.check().map_err(LoadError::Invalid)?;
        if !(1..=MAX_MEMBERS).contains(&entries.len()) {
            let problem = format!(
                "it lists {} members, and must have from 1 to {MAX_MEMBERS}",
                entries.len()
            );
            return Err(LoadError::Invalid(problem));
        }
        let known: HashSet<&String> =
            header.languages.iter().map(|language| &language.code).collect();
        let unknown = header
            .directions
            .iter()
            .flat_map(|(from, to)| [from, to])
            .find(|code| !known.contains(code));
        if let Some(code) = unknown {
            return Err(LoadError::Invalid(format!(
                "a direction uses {code:?}, which is not among its languages"
            )));
        }
        let layout = Layout::new(&header.shape);
        let member_bytes: u64 =
            layout.matrices.iter().map(|spec| header.precision.stored_bytes(spec)).sum();
        let header_end = PREAMBLE_BYTES + json.len();
        let file_bytes = header_end as u64 + member_bytes * entries.len() as u64;
        if file_bytes > MAX_FILE_BYTES {
            return Err(LoadError::TooLarge(file_bytes));
        }
        Ok(Self { header, entries, header_end, member_bytes: member_bytes as usize })
    }

    pub fn members(&self) -> usize {
        self.entries.len()
    }

    pub fn file_bytes(&self) -> usize {
        self.member_range(self.members() - 1).end
    }

    /// Refuses a file that is shorter or longer than its header says.
    pub fn check_length(&self, found: u64) -> Result<(), LoadError> {
        let needed = self.file_bytes() as u64;
        match found.checked_sub(needed) {
            None => Err(LoadError::Truncated { found, needed }),
            Some(0) => Ok(()),
            Some(extra) => Err(LoadError::Damaged(format!("{extra} bytes follow its end"))),
        }
    }

    /// Where a member lies in the file, in bytes.
    pub fn member_range(&self, member: usize) -> Range<usize> {
        let start = self.header_end + member * self.member_bytes;
        start..start + self.member_bytes
    }

    /// Checks and reads the bytes of [`Index::member_range`].
    pub fn read_member(&self, member: usize, mut bytes: &[u8]) -> Result<Member, LoadError> {
        let damaged =
            |problem: &str| LoadError::Damaged(format!("member {} {problem}", member + 1));
        let entry = self.entries.get(member).ok_or_else(|| damaged("is missing"))?;
        if bytes.len() != self.member_bytes || crc32fast::hash(bytes) != entry.crc32 {
            return Err(damaged("does not match its checksum"));
        }
        let precision = self.header.precision;
        let matrices = Layout::new(&self.header.shape).matrices.into_iter().map(|spec| {
            let stored;
            (stored, bytes) = bytes.split_at(precision.stored_bytes(&spec) as usize);
            Weights::read(&spec, precision, stored)
                .ok_or_else(|| damaged(&format!("has an impossible value in {}", spec.name)))
        });
        Ok(Member {
            permutation: entry.permutation.clone(),
            matrices: matrices.collect::<Result<_, _>>()?,
        })
    }
}

/// The header's JSON, once the preamble and the checksum have vouched for it.
fn checked_json(start: &[u8]) -> Result<&[u8], LoadError> {
    if start.is_empty() {
        return Err(LoadError::Empty);
    }
    if !start.iter().zip(MAGIC).all(|(found, expected)| found == expected) {
        let text = start.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(start).trim_ascii_start();
        return Err(if text.starts_with(b"<") { LoadError::WebPage } else { LoadError::NotAModel });
    }
    require_length(start, PREAMBLE_BYTES)?;
    let numbers = start[MAGIC.len()..].as_chunks().0;
    let [version, length, crc32] = [0, 1, 2].map(|index| u32::from_le_bytes(numbers[index]));
    if version > FORMAT_VERSION {
        return Err(LoadError::TooNew(version));
    }
    if version == 0 || length as usize > MAX_HEADER_BYTES {
        return Err(LoadError::Damaged(format!(
            "it claims version {version} and a header of {length} bytes"
        )));
    }
    let end = PREAMBLE_BYTES + length as usize;
    require_length(start, end)?;
    let json = &start[PREAMBLE_BYTES..end];
    if crc32fast::hash(json) != crc32 {
        return Err(LoadError::Damaged("its header does not match its checksum".into()));
    }
    Ok(json)
}

fn require_length(bytes: &[u8], needed: usize) -> Result<(), LoadError> {
    if bytes.len() < needed {
        return Err(LoadError::Truncated { found: bytes.len() as u64, needed: needed as u64 });
    }
    Ok(())
}

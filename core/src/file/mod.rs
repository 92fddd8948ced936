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

use std::{
    borrow::Cow,
    collections::HashSet,
    io::{self, Read, Write},
    ops::Range,
};

pub use card::*;
pub use error::LoadError;
use serde::{Deserialize, Serialize};
pub use weights::{Member, Precision, Quantised, Weights};

use crate::{
    model::{Codes, Layout, Permutation, Shape},
    subwords::Subwords,
    text::Language,
};

/// Version 2 adds standard models.
pub const FORMAT_VERSION: u32 = 2;
pub const MAX_FILE_BYTES: u64 = if usize::BITS < 64 { 4_000_000_000 } else { 32_000_000_000 };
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
    #[cfg_attr(feature = "large-models", serde(default, skip_serializing_if = "Option::is_none"))]
    #[cfg_attr(not(feature = "large-models"), serde(skip))]
    pub subwords: Option<Subwords>,
}

impl Header {
    pub fn language(&self, code: &str) -> Option<&Language> {
        self.languages.iter().find(|language| language.code == code)
    }

    /// The input codes, with a tag for each language.
    pub fn codes(&self) -> Codes {
        let tags = self.languages.iter().map(|language| &language.code);
        Codes::new(&self.shape, self.subwords.as_ref(), tags)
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

    /// Holds one matrix of the file at a time, and reads no further than the header promises.
    pub fn read(mut reader: impl Read) -> Result<Self, LoadError> {
        let index = Index::read_from(&mut reader)?;
        let mut position = index.header_end as u64;
        let mut next = |count: usize| {
            let mut bytes = Vec::with_capacity(count.min(MAX_HEADER_BYTES));
            position += reader.by_ref().take(count as u64).read_to_end(&mut bytes)? as u64;
            if bytes.len() < count {
                index.check_length(position)?;
            }
            Ok(Cow::Owned(bytes))
        };
        let members = (0..index.members()).map(|member| index.member_from(member, &mut next));
        let members = members.collect::<Result<_, _>>()?;
        index.check_length(position + io::copy(&mut reader.take(1 << 20), &mut io::sink())?)?;
        Ok(Self { header: index.header, members })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).expect("memory takes any bytes");
        bytes
    }

    pub fn write(&self, mut writer: impl Write) -> io::Result<()> {
        let (layout, precision) = (Layout::new(&self.header.shape), self.header.precision);
        // The checksums come first in the file, so each matrix is made twice and never kept.
        let stored = |member: usize| {
            let matrices = self.members[member].matrices.iter().zip(&layout.matrices);
            matrices.map(|(weights, spec)| weights.to_bytes(spec, precision))
        };
        let members = self.members.iter().enumerate().map(|(index, member)| {
            let mut hasher = crc32fast::Hasher::new();
            stored(index).for_each(|bytes| hasher.update(&bytes));
            MemberEntry { permutation: member.permutation.clone(), crc32: hasher.finalize() }
        });
        let json =
            serde_json::to_vec(&StoredHeader { model: &self.header, members: members.collect() })?;
        // The oldest version that can hold it, so that pages already handed out can open it.
        let version = if self.header.shape.standard.is_some() { FORMAT_VERSION } else { 1 };
        let numbers = [version, json.len() as u32, crc32fast::hash(&json)].map(u32::to_le_bytes);
        writer.write_all(&[MAGIC, numbers.as_flattened(), &json].concat())?;
        (0..self.members.len()).flat_map(stored).try_for_each(|bytes| writer.write_all(&bytes))
    }

    /// An untrained byte model between every two of `languages`, for tests and timings.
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
            subwords: None,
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
        if header.shape.subwords() > 0 && !cfg!(feature = "large-models") {
            return Err(LoadError::Subwords);
        }
        check_header(&header, &entries).map_err(LoadError::Invalid)?;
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

    /// Reads a file up to its first member.
    pub fn read_from(mut reader: impl Read) -> Result<Self, LoadError> {
        let (mut start, mut wanted) = (Vec::new(), PREAMBLE_BYTES as u64);
        loop {
            reader.by_ref().take(wanted - start.len() as u64).read_to_end(&mut start)?;
            match Self::read(&start) {
                Err(LoadError::Truncated { found, needed }) if found == wanted => wanted = needed,
                index => return index,
            }
        }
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
        if bytes.len() != self.member_bytes {
            return Err(damaged(member, "has the wrong length"));
        }
        self.member_from(member, |count| Ok(bytes.split_off(..count).unwrap_or_default().into()))
    }

    /// `next` gives that many more of the member's bytes.
    fn member_from<'a>(
        &self,
        member: usize,
        mut next: impl FnMut(usize) -> Result<Cow<'a, [u8]>, LoadError>,
    ) -> Result<Member, LoadError> {
        let entry = self.entries.get(member).ok_or_else(|| damaged(member, "is missing"))?;
        let (precision, mut hasher) = (self.header.precision, crc32fast::Hasher::new());
        let mut matrices = Vec::new();
        for spec in Layout::new(&self.header.shape).matrices {
            let stored = next(precision.stored_bytes(&spec) as usize)?;
            hasher.update(&stored);
            let impossible =
                || damaged(member, &format!("has an impossible value in {}", spec.name));
            matrices.push(Weights::read(&spec, precision, &stored).ok_or_else(impossible));
        }
        if hasher.finalize() != entry.crc32 {
            return Err(damaged(member, "does not match its checksum"));
        }
        let matrices = matrices.into_iter().collect::<Result<_, _>>()?;
        Ok(Member { permutation: entry.permutation.clone(), matrices })
    }
}

fn damaged(member: usize, problem: &str) -> LoadError {
    LoadError::Damaged(format!("member {} {problem}", member + 1))
}

/// Refuses what would make translation index out of bounds.
fn check_header(header: &Header, entries: &[MemberEntry]) -> Result<(), String> {
    header.shape.check()?;
    if !(1..=MAX_MEMBERS).contains(&entries.len()) {
        return Err(format!(
            "it lists {} members, and must have from 1 to {MAX_MEMBERS}",
            entries.len()
        ));
    }
    let known: HashSet<&String> = header.languages.iter().map(|language| &language.code).collect();
    let mut codes = header.directions.iter().flat_map(|(from, to)| [from, to]);
    if let Some(code) = codes.find(|code| !known.contains(code)) {
        return Err(format!("a direction uses {code:?}, which is not among its languages"));
    }
    let is_plain = |entry: &MemberEntry| entry.permutation == Permutation::identity();
    match (&header.subwords, header.shape.subwords()) {
        (None, 0) => Ok(()),
        (Some(subwords), count) if subwords.fits(count) && entries.iter().all(is_plain) => Ok(()),
        _ => Err("its vocabulary does not fit its shape".into()),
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

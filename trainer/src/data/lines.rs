//! Many short texts in one allocation.

/// Lines packed end to end, at a cost of four bytes each beyond their text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lines {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Lines {
    /// The most text that one `Lines` holds. Preparing a line can lengthen it, so readers stop
    /// well short of this.
    pub const MAX_BYTES: usize = u32::MAX as usize;

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The length of all lines together.
    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn get(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start as usize..self.ends[index] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn push(&mut self, line: &[u8]) {
        self.bytes.extend_from_slice(line);
        self.ends.push(self.bytes.len().try_into().expect("at most MAX_BYTES of text"));
    }

    pub fn shrink_to_fit(&mut self) {
        self.bytes.shrink_to_fit();
        self.ends.shrink_to_fit();
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for Lines {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut lines = Self::default();
        items.into_iter().for_each(|item| lines.push(item.as_ref()));
        lines
    }
}

/// [`Lines`] that are still text: no markers yet, so always UTF-8.
#[derive(Default)]
pub(super) struct Texts(Lines);

impl Texts {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    pub fn get(&self, index: usize) -> &str {
        str::from_utf8(self.0.get(index)).expect("only text is pushed")
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// At most `count` lines, evenly spaced.
    pub fn sample(&self, count: usize) -> impl Iterator<Item = &str> {
        (0..self.len()).step_by(self.len().div_ceil(count).max(1)).map(|index| self.get(index))
    }

    pub fn push(&mut self, text: &str) {
        self.0.push(text.as_bytes());
    }
}

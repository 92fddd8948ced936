//! Lets the lines of a file help to tell each other's language.
//!
//! A heading or a word list gives too little evidence alone. So a language starts ahead by as much
//! as it has been seen lately, which a whole sentence in another language easily outweighs.

/// What each letter's surprise counts for. The runs of letters overlap, so they are not independent.
const EVIDENCE_PER_LETTER: f32 = 0.5;
/// A language that has not been seen starts with this part of a line.
const UNSEEN_LINES: f32 = 0.03;
/// What is left of a line's weight one line later.
const FADING: f32 = 0.9;

/// The languages of the lines so far. It starts empty, and belongs to one file and one model.
#[derive(Clone, Debug, Default)]
pub struct RecentLanguages {
    /// By position among the model's languages. A doubtful line is shared among its candidates.
    lines: Vec<f32>,
}

impl RecentLanguages {
    /// Chooses the next line's language, from each one's mean surprise if it is a candidate.
    pub(super) fn choose(&mut self, surprises: &[Option<f32>], letters: usize) -> Option<usize> {
        self.lines.resize(surprises.len(), 0.0);
        let weight = EVIDENCE_PER_LETTER * letters as f32;
        let candidates = surprises.iter().zip(&self.lines).enumerate();
        let costs: Vec<(usize, f32)> = candidates
            .filter_map(|(position, (&surprise, lines))| {
                Some((position, weight * surprise? - (lines + UNSEEN_LINES).ln()))
            })
            .collect();
        let &(best, least) = costs.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;

        let total: f32 = costs.iter().map(|(_, cost)| (least - cost).exp()).sum();
        for (position, cost) in costs {
            self.lines[position] = FADING * self.lines[position] + (least - cost).exp() / total;
        }
        Some(best)
    }
}

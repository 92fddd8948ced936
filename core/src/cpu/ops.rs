//! The model's operations on the CPU: int8 matrices, and floats between them.

use super::{
    attention,
    int8::{Multiplier, PackedMatrix},
};
use crate::{
    file::Member,
    math,
    model::{Codes, Epilogue, Id, Layout, Matrix, Ops, Pattern},
};

/// `[rows, width]`, row by row.
#[derive(Clone, Debug)]
pub struct Rows {
    pub width: usize,
    pub values: Vec<f32>,
}

impl Rows {
    pub(super) fn zeros(count: usize, width: usize) -> Self {
        Self { width, values: vec![0.0; count * width] }
    }

    pub(super) fn count(&self) -> usize {
        self.values.len() / self.width
    }
}

/// One member's weights, packed for this processor.
pub struct CpuOps {
    codes: Rows,
    matrices: Vec<PackedMatrix>,
    multiplier: Multiplier,
}

impl CpuOps {
    pub fn new(layout: &Layout, codes: &Codes, member: &Member) -> Self {
        let multiplier = Multiplier::fastest();
        let matrices = member.matrices.iter().zip(&layout.matrices);
        Self {
            codes: Rows {
                width: layout.shape.code_width,
                values: codes.permuted(&member.permutation),
            },
            matrices: matrices
                .map(|(weights, spec)| multiplier.pack(&weights.to_int8(spec.outputs)))
                .collect(),
            multiplier,
        }
    }
}

impl Ops for CpuOps {
    type Rows = Rows;
    type Pattern<'a> = &'a Pattern;

    fn lookup(&self, ids: &[Id], slots: usize) -> Rows {
        Rows { width: slots * self.codes.width, ..self.select(&self.codes, self.codes.width, ids) }
    }

    fn linear(&self, input: &Rows, matrix: Matrix, then: Epilogue<Rows>) -> Rows {
        self.multiplier.run(input, &self.matrices[matrix.0], then)
    }

    fn norm(&self, input: &Rows) -> Rows {
        Rows { width: input.width, values: math::norm_rows(&input.values, input.width) }
    }

    fn pattern<'a>(&self, pattern: &'a Pattern) -> &'a Pattern {
        pattern
    }

    fn attend(&self, queries: &Rows, memory: &Rows, heads: usize, pattern: &&Pattern) -> Rows {
        attention::attend(queries, memory, heads, pattern)
    }

    fn select(&self, input: &Rows, width: usize, rows: &[u32]) -> Rows {
        Rows { width, values: math::select_rows(&input.values, width, rows) }
    }

    fn append(&self, mut first: Rows, second: Rows) -> Rows {
        first.values.extend(second.values);
        first
    }
}

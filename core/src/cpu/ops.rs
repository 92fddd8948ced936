//! The model's operations on the CPU: int8 or f32 matrices, and floats between them.

use std::sync::Arc;

use super::{
    attention,
    int8::{Multiplier, PackedMatrix},
};
use crate::{
    file::{Member, Precision},
    math,
    model::{Codes, Epilogue, Id, Layout, Linear, Matrix, Norm, Ops, Pattern, Scale},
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
    matrices: Vec<Loaded>,
    multiplier: Multiplier,
    halves_memory: bool,
}

struct Loaded {
    inputs: usize,
    outputs: usize,
    values: Values,
}

enum Values {
    Int8(PackedMatrix),
    F32(Arc<[f32]>),
}

impl CpuOps {
    /// Without the feature `large-models`, products are int8 whatever the `precision`.
    pub fn new(layout: &Layout, codes: &Codes, member: &Member, precision: Precision) -> Self {
        let multiplier = Multiplier::fastest();
        let quantise = precision == Precision::Int8 || !cfg!(feature = "large-models");
        let matrices = member.matrices.iter().zip(&layout.matrices).map(|(weights, spec)| Loaded {
            inputs: spec.inputs,
            outputs: spec.outputs,
            values: match quantise && spec.role.is_multiplied() {
                true => Values::Int8(multiplier.pack(&weights.to_int8(spec.outputs))),
                false => Values::F32(weights.to_f32()),
            },
        });
        Self {
            codes: Rows { width: codes.width(), values: codes.permuted(&member.permutation) },
            matrices: matrices.collect(),
            multiplier,
            halves_memory: quantise && layout.shape.standard.is_some(),
        }
    }

    fn vector(&self, matrix: Matrix) -> &[f32] {
        match &self.matrices[matrix.0].values {
            Values::F32(values) => values,
            Values::Int8(_) => unreachable!("only what is multiplied is quantised"),
        }
    }
}

impl Ops for CpuOps {
    type Rows = Rows;
    type Pattern<'a> = &'a Pattern;

    fn lookup(&self, ids: &[Id], slots: usize) -> Rows {
        Rows { width: slots * self.codes.width, ..self.select(&self.codes, self.codes.width, ids) }
    }

    fn columns(&self, table: Matrix, columns: &[u32]) -> Rows {
        let Loaded { inputs, outputs, values } = &self.matrices[table.0];
        let values = match values {
            Values::F32(values) => math::select_columns(values, *outputs, columns),
            Values::Int8(packed) => (columns.iter())
                .flat_map(|&column| self.multiplier.column(packed, column as usize).take(*inputs))
                .collect(),
        };
        Rows { width: *inputs, values }
    }

    fn linear(&self, input: &Rows, linear: Linear, then: Epilogue<Rows>) -> Rows {
        let Loaded { outputs, values, .. } = &self.matrices[linear.weights.0];
        let floor = if matches!(then, Epilogue::Relu) { 0.0 } else { f32::NEG_INFINITY };
        let is_halved = self.halves_memory && matches!(then, Epilogue::Memory);
        let mut output = match then {
            Epilogue::AddTo { stream, .. } => stream,
            _ => Rows::zeros(input.count(), *outputs),
        };
        if let Some(bias) = linear.bias {
            math::add_to_rows(&mut output.values, self.vector(bias));
        }
        match values {
            Values::Int8(packed) => self.multiplier.run(input, packed, &mut output, floor),
            #[cfg(feature = "large-models")]
            Values::F32(weights) => {
                super::float::multiply(input, weights, &mut output);
                output.values.iter_mut().for_each(|value| *value = math::larger(*value, floor));
            }
            #[cfg(not(feature = "large-models"))]
            Values::F32(_) => unreachable!("this build quantises whatever it multiplies"),
        }
        if is_halved { attention::halve(&output) } else { output }
    }

    fn norm(&self, input: &Rows, norm: Norm) -> Rows {
        let values = match norm {
            Norm::RootMeanSquare => math::norm_rows(&input.values, input.width),
            Norm::Layer { gain, bias } => {
                math::layer_norm_rows(&input.values, self.vector(gain), self.vector(bias))
            }
        };
        Rows { width: input.width, values }
    }

    fn gelu(&self, mut input: Rows) -> Rows {
        math::gelu(&mut input.values);
        input
    }

    fn scale(&self, mut input: Rows, scale: Scale) -> Rows {
        let factor = match scale {
            Scale::Fixed(factor) => factor,
            Scale::Learned(scalar) => self.vector(scalar)[0],
        };
        input.values.iter_mut().for_each(|value| *value *= factor);
        input
    }

    fn add(&self, mut first: Rows, second: Rows) -> Rows {
        math::add_scaled(&mut first.values, 1.0, &second.values);
        first
    }

    fn drop_out(&self, input: Rows, _: f32) -> Rows {
        input
    }

    fn pattern<'a>(&self, pattern: &'a Pattern) -> &'a Pattern {
        pattern
    }

    fn attend(
        &self,
        queries: &Rows,
        memory: &Rows,
        heads: usize,
        pattern: &&Pattern,
        _: f32,
    ) -> Rows {
        attention::attend(queries, memory, heads, pattern)
    }

    fn select(&self, input: &Rows, width: usize, rows: &[u32]) -> Rows {
        Rows { width, values: math::select_rows(&input.values, width, rows) }
    }

    fn first_columns(&self, input: Rows, count: usize) -> Rows {
        Rows { width: count, values: math::resize_rows(&input.values, input.width, count) }
    }

    fn append(&self, mut first: Rows, second: Rows) -> Rows {
        first.values.extend(second.values);
        first
    }
}

//! The matrices of a member, and their order in a model file.
//!
//! Matrices are the only parameters: layers have no biases, and norms no gains.

use super::{Shape, inputs};
use crate::tokens::VOCABULARY;

/// A matrix, by its place in [`Layout::matrices`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix(pub usize);

/// What a matrix does, which decides how it is initialised and optimised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Reads fixed codes.
    Input,
    Hidden,
    /// Writes into a residual stream.
    Residual,
    /// Writes one logit for each token.
    Output,
}

/// A matrix is stored row by row as `[inputs, outputs]`.
#[derive(Clone, Debug)]
pub struct MatrixSpec {
    pub name: String,
    pub inputs: usize,
    pub outputs: usize,
    pub role: Role,
}

impl MatrixSpec {
    pub fn size(&self) -> usize {
        self.inputs * self.outputs
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Attention {
    pub queries: Matrix,
    /// Keys and values side by side.
    pub memory: Matrix,
    pub output: Matrix,
}

#[derive(Clone, Debug)]
pub(super) struct Layer {
    pub own_attention: Option<Attention>,
    pub source_attention: Option<Attention>,
    pub expand: Matrix,
    pub contract: Matrix,
}

#[derive(Clone, Debug)]
pub(super) struct Stack {
    pub input: Matrix,
    pub layers: Vec<Layer>,
}

/// Every matrix of a [`Shape`].
#[derive(Clone, Debug)]
pub struct Layout {
    pub shape: Shape,
    pub matrices: Vec<MatrixSpec>,
    pub(super) encoder: Stack,
    pub(super) decoder: Stack,
    /// Turns the decoder's state into one vector for each byte of the next patch.
    pub(super) spread: Matrix,
    pub(super) speller: Stack,
    pub(super) output: Matrix,
}

impl Layout {
    pub fn new(shape: &Shape) -> Self {
        let mut list = MatrixList { matrices: Vec::new(), source_width: shape.width };
        let patch_inputs = inputs::patch_slots(shape) * shape.code_width;
        let byte_inputs = inputs::byte_slots(shape) * shape.code_width;
        let (width, byte_width) = (shape.width, shape.byte_width);

        let patch_stack = |name, layers, source_attention_layers| StackSpec {
            name,
            inputs: patch_inputs,
            width,
            feed_forward: shape.feed_forward,
            layers,
            own_attention: true,
            source_attention_layers,
        };
        let encoder = list.stack(patch_stack("encoder", shape.encoder_layers, 0));
        let decoder =
            list.stack(patch_stack("decoder", shape.decoder_layers, shape.decoder_layers));
        let spread = list.add("spread".into(), width, shape.patch * byte_width, Role::Hidden);
        let speller = list.stack(StackSpec {
            name: "speller",
            inputs: byte_inputs,
            width: byte_width,
            feed_forward: shape.byte_feed_forward,
            layers: shape.byte_layers,
            own_attention: false,
            source_attention_layers: shape.byte_attention_layers,
        });
        let output = list.add("output".into(), byte_width, VOCABULARY, Role::Output);
        let shape = shape.clone();
        Self { shape, matrices: list.matrices, encoder, decoder, spread, speller, output }
    }

    /// Parameters in one member.
    pub fn parameters(&self) -> u64 {
        self.matrices.iter().map(|matrix| matrix.size() as u64).sum()
    }

    /// The matrices that read the encoder's rows, the decoder's and the byte layers'.
    pub fn input_matrices(&self) -> [Matrix; 3] {
        [self.encoder.input, self.decoder.input, self.speller.input]
    }
}

struct StackSpec {
    name: &'static str,
    inputs: usize,
    width: usize,
    feed_forward: usize,
    layers: usize,
    own_attention: bool,
    source_attention_layers: usize,
}

struct MatrixList {
    matrices: Vec<MatrixSpec>,
    source_width: usize,
}

impl MatrixList {
    fn add(&mut self, name: String, inputs: usize, outputs: usize, role: Role) -> Matrix {
        self.matrices.push(MatrixSpec { name, inputs, outputs, role });
        Matrix(self.matrices.len() - 1)
    }

    fn attention(&mut self, name: String, width: usize, memory_width: usize) -> Attention {
        Attention {
            queries: self.add(format!("{name}.queries"), width, width, Role::Hidden),
            memory: self.add(format!("{name}.memory"), memory_width, 2 * width, Role::Hidden),
            output: self.add(format!("{name}.output"), width, width, Role::Residual),
        }
    }

    fn stack(&mut self, spec: StackSpec) -> Stack {
        let StackSpec { width, feed_forward, .. } = spec;
        let input = self.add(format!("{}.input", spec.name), spec.inputs, width, Role::Input);
        let layers = (0..spec.layers).map(|index| {
            let name = format!("{}.{index}", spec.name);
            let reads_source = spec.layers - index <= spec.source_attention_layers;
            Layer {
                own_attention: (spec.own_attention)
                    .then(|| self.attention(format!("{name}.own"), width, width)),
                source_attention: reads_source
                    .then(|| self.attention(format!("{name}.source"), width, self.source_width)),
                expand: self.add(format!("{name}.expand"), width, feed_forward, Role::Hidden),
                contract: self.add(format!("{name}.contract"), feed_forward, width, Role::Residual),
            }
        });
        Stack { input, layers: layers.collect() }
    }
}

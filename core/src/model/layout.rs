//! The matrices of a member, and their order in a model file.
//!
//! A model of patches has no biases, and its norms no gains. A standard model stores those as
//! matrices of one row.

use super::{Linear, Matrix, Norm, Scale, Shape, Standard, inputs};

/// What a matrix does, which decides how it is initialised, optimised and stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Reads fixed codes.
    Input,
    Hidden,
    /// Writes into a residual stream.
    Residual,
    /// Writes one logit for each token. With subwords, its columns are also their input vectors.
    Output,
    /// One column for each position.
    Positions,
    Bias,
    Gain,
    /// One number, on a one-hot input or output.
    Scalar,
}

impl Role {
    /// The others are small, and are neither quantised nor decayed.
    pub fn is_multiplied(self) -> bool {
        matches!(self, Self::Input | Self::Hidden | Self::Residual | Self::Output)
    }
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
    pub norm: Norm,
    pub queries: Linear,
    /// Keys and values side by side.
    pub memory: Linear,
    pub output: Linear,
}

#[derive(Clone, Debug)]
pub(super) struct Layer {
    pub own_attention: Option<Attention>,
    pub source_attention: Option<Attention>,
    pub norm: Norm,
    pub expand: Linear,
    pub contract: Linear,
}

/// How ids become a stack's first rows.
#[derive(Clone, Copy, Debug)]
pub(super) enum Input {
    /// Several fixed codes side by side, through one matrix.
    Codes(Linear),
    /// A token's vector, scaled, plus its position's. Either has a fixed code where it has no table.
    Sum { tokens: Option<Matrix>, scale: Scale, positions: Option<Matrix>, norm: Option<Norm> },
}

#[derive(Clone, Debug)]
pub(super) struct Stack {
    pub input: Input,
    pub layers: Vec<Layer>,
    pub final_norm: Option<Norm>,
}

/// How the decoder's rows become logits.
#[derive(Clone, Debug)]
pub(super) enum Head {
    /// `spread` turns a row into one vector for each byte of the next patch.
    Speller {
        spread: Linear,
        input: Linear,
        layers: Vec<Layer>,
        output: Linear,
    },
    Subwords(Linear),
    OneHot(Scale),
}

/// Every matrix of a [`Shape`].
#[derive(Clone, Debug)]
pub struct Layout {
    pub shape: Shape,
    pub matrices: Vec<MatrixSpec>,
    pub(super) encoder: Stack,
    pub(super) decoder: Stack,
    pub(super) head: Head,
}

impl Layout {
    pub fn new(shape: &Shape) -> Self {
        let mut list = MatrixList { shape, matrices: Vec::new() };
        let table = (shape.subwords() > 0).then(|| list.output(shape.width));
        let encoder = list.stack("encoder", table, shape.encoder_layers, false);
        let decoder = list.stack("decoder", table, shape.decoder_layers, true);
        let head = match (table, &shape.standard) {
            (Some(table), _) => Head::Subwords(table),
            (None, Some(_)) => Head::OneHot(list.scalar("output")),
            (None, None) => list.speller(),
        };
        Self { shape: shape.clone(), matrices: list.matrices, encoder, decoder, head }
    }

    /// Parameters in one member.
    pub fn parameters(&self) -> u64 {
        self.matrices.iter().map(|matrix| matrix.inputs as u64 * matrix.outputs as u64).sum()
    }
}

/// Numbers the matrices in the order that they are asked for, which is part of the file format.
struct MatrixList<'a> {
    shape: &'a Shape,
    matrices: Vec<MatrixSpec>,
}

impl MatrixList<'_> {
    fn add(&mut self, name: String, inputs: usize, outputs: usize, role: Role) -> Matrix {
        self.matrices.push(MatrixSpec { name, inputs, outputs, role });
        Matrix(self.matrices.len() - 1)
    }

    fn linear(&mut self, name: String, inputs: usize, outputs: usize, role: Role) -> Linear {
        let bias_name = self.shape.standard.as_ref().map(|_| format!("{name}.bias"));
        Linear {
            weights: self.add(name, inputs, outputs, role),
            bias: bias_name.map(|name| self.add(name, 1, outputs, Role::Bias)),
        }
    }

    fn output(&mut self, width: usize) -> Linear {
        self.linear("output".into(), width, self.shape.vocabulary(), Role::Output)
    }

    fn norm(&mut self, name: String) -> Norm {
        if self.shape.standard.is_none() {
            return Norm::RootMeanSquare;
        }
        Norm::Layer {
            gain: self.add(format!("{name}.gain"), 1, self.shape.width, Role::Gain),
            bias: self.add(format!("{name}.bias"), 1, self.shape.width, Role::Bias),
        }
    }

    fn scalar(&mut self, name: &str) -> Scale {
        Scale::Learned(self.add(format!("{name}.scale"), 1, 1, Role::Scalar))
    }

    fn attention(&mut self, name: String, width: usize, memory_width: usize) -> Attention {
        Attention {
            norm: self.norm(format!("{name}.norm")),
            queries: self.linear(format!("{name}.queries"), width, width, Role::Hidden),
            memory: self.linear(format!("{name}.memory"), memory_width, 2 * width, Role::Hidden),
            output: self.linear(format!("{name}.output"), width, width, Role::Residual),
        }
    }

    fn layer(&mut self, name: String, widths: [usize; 2], own: bool, source: bool) -> Layer {
        let ([width, hidden], source_width) = (widths, self.shape.width);
        Layer {
            own_attention: own.then(|| self.attention(format!("{name}.own"), width, width)),
            source_attention: source
                .then(|| self.attention(format!("{name}.source"), width, source_width)),
            norm: self.norm(format!("{name}.feed_forward.norm")),
            expand: self.linear(format!("{name}.expand"), width, hidden, Role::Hidden),
            contract: self.linear(format!("{name}.contract"), hidden, width, Role::Residual),
        }
    }

    fn stack(&mut self, name: &str, table: Option<Linear>, layers: usize, source: bool) -> Stack {
        let shape = self.shape;
        let input = match &shape.standard {
            Some(standard) => self.summed_input(name, standard, table),
            None => {
                let codes = inputs::patch_slots(shape) * shape.code_width;
                Input::Codes(self.linear(format!("{name}.input"), codes, shape.width, Role::Input))
            }
        };
        let widths = [shape.width, shape.feed_forward];
        let layer = |index| self.layer(format!("{name}.{index}"), widths, true, source);
        let layers = (0..layers).map(layer).collect();
        let final_norm = shape.norm_first().then(|| self.norm(format!("{name}.norm")));
        Stack { input, layers, final_norm }
    }

    fn summed_input(&mut self, name: &str, standard: &Standard, table: Option<Linear>) -> Input {
        let (width, positions) = (self.shape.width, standard.learned_positions);
        Input::Sum {
            tokens: table.map(|table| table.weights),
            scale: match table {
                Some(_) if standard.scale_input => Scale::Fixed((width as f32).sqrt()),
                Some(_) => Scale::Fixed(1.0),
                None => self.scalar(name),
            },
            positions: (positions > 0)
                .then(|| self.add(format!("{name}.positions"), width, positions, Role::Positions)),
            norm: standard.input_norm.then(|| self.norm(format!("{name}.input_norm"))),
        }
    }

    fn speller(&mut self) -> Head {
        let shape = self.shape;
        let (width, codes) = (shape.byte_width, inputs::byte_slots(shape) * shape.code_width);
        let spread = self.linear("spread".into(), shape.width, shape.patch * width, Role::Hidden);
        let input = self.linear("speller.input".into(), codes, width, Role::Input);
        let layer = |index: usize| {
            let source = shape.byte_layers - index <= shape.byte_attention_layers;
            self.layer(format!("speller.{index}"), [width, shape.byte_feed_forward], false, source)
        };
        let layers = (0..shape.byte_layers).map(layer).collect();
        Head::Speller { spread, input, layers, output: self.output(width) }
    }
}

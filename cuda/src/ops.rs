//! The model's operations, each with its gradient.

use std::{cell::RefCell, rc::Rc};

use byteglot_core::{
    file::{Member, Model},
    model::{self, Codes, Epilogue, Id, Layout, Linear, Norm, Ops, Pattern, Scale},
    search::{Backend, Ensemble, SearchError},
    tokens::Token,
};
use fastrand::Rng;

use crate::{
    Device, Matrix,
    attention::{Attention, Ranges},
    rows::{Block, Kernels, Mask},
    tape::{Receives, Tape, Tracked},
};

/// One member's weights on a card.
pub struct CudaOps {
    kernels: Kernels,
    /// `[ids, code_width]`, already permuted.
    codes: Block,
    leaves: Vec<Rc<Leaf>>,
    training: bool,
    tape: Tape,
    /// Draws the seeds of dropout's masks.
    rng: RefCell<Rng>,
}

struct Leaf {
    weights: Block,
    /// Always in f32. Kernels add to it where it lies.
    gradient: Option<Matrix>,
}

impl Leaf {
    fn gradient(&self) -> &Matrix {
        self.gradient.as_ref().expect("only training takes gradients")
    }
}

impl CudaOps {
    /// A model's members, for translating in f32.
    pub fn ensemble(model: &Model, device: &Device) -> Ensemble<Self> {
        let mut ensemble = Ensemble::new(&model.header);
        for member in &model.members {
            ensemble.add(member, |layout, codes, member| Self::load(layout, codes, member, device));
        }
        ensemble
    }

    fn load(layout: &Layout, codes: &Codes, member: &Member, device: &Device) -> Self {
        let table = Matrix::upload(&codes.permuted(&member.permutation), codes.width(), device);
        let matrices = (member.matrices.iter().zip(&layout.matrices))
            .map(|(weights, spec)| Matrix::upload(&weights.to_f32(), spec.outputs, device));
        Self::new(Kernels { device: device.clone(), bf16: false }, &table, matrices, false)
    }

    /// For one step of training. With `bf16`, activations and these copies of the weights have that
    /// precision.
    pub fn learning(
        codes: &Matrix,
        matrices: impl Iterator<Item = Matrix>,
        bf16: bool,
        device: &Device,
    ) -> Self {
        Self::new(Kernels { device: device.clone(), bf16 }, codes, matrices, true)
    }

    fn new(
        kernels: Kernels,
        codes: &Matrix,
        matrices: impl Iterator<Item = Matrix>,
        training: bool,
    ) -> Self {
        let leaf = |matrix: Matrix| Leaf {
            weights: kernels.narrow(&matrix),
            gradient: training.then(|| Matrix::zeros(matrix.dims(), &kernels.device)),
        };
        Self {
            codes: kernels.narrow(codes),
            leaves: matrices.map(leaf).map(Rc::new).collect(),
            kernels,
            training,
            tape: Tape::new(training),
            rng: Rng::with_seed(0).into(),
        }
    }

    /// Adds to each matrix's gradient that of the smoothed loss times `weight`, and returns the plain
    /// loss in nats. `forward` gives the logits, and `seed` decides its dropout.
    pub fn learn(
        &self,
        forward: impl FnOnce() -> Tracked,
        answers: &[Token],
        [smoothing, weight]: [f32; 2],
        seed: u64,
    ) -> Matrix {
        self.rng.borrow_mut().seed(seed);
        // A large upload waits for the work before it, so this one goes first.
        let answers = self.kernels.device.upload(answers);
        let Tracked { values, gradient } = forward();
        let (nats, of_logits) = self.kernels.cross_entropy(&values, &answers, smoothing, weight);
        drop(values);
        gradient.add(&self.kernels, of_logits);
        self.tape.unwind(&self.kernels);
        nats
    }

    pub fn into_gradients(self) -> Vec<Matrix> {
        self.leaves.iter().map(|leaf| leaf.gradient().clone()).collect()
    }

    fn leaf(&self, matrix: model::Matrix) -> Rc<Leaf> {
        self.leaves[matrix.0].clone()
    }

    fn mask(&self, rate: f32) -> Mask {
        Mask { rate: if self.training { rate } else { 0.0 }, seed: self.rng.borrow_mut().u64(..) }
    }

    /// `input × weights + bias`, and what takes its gradient back.
    fn product(
        &self,
        input: &Tracked,
        linear: Linear,
    ) -> (Block, impl FnOnce(&Kernels, &Block) + use<>) {
        let (kernels, leaf) = (&self.kernels, self.leaf(linear.weights));
        let bias = linear.bias.map(|bias| self.leaf(bias));
        let Tracked { values: input, gradient: of_input } = input.clone();
        let output = kernels.product(kernels.view(&input), kernels.view(&leaf.weights), None);
        if let Some(bias) = &bias {
            kernels.affine(&output, &output, None, Some(&bias.weights));
        }
        let back = move |kernels: &Kernels, gradient: &Block| {
            let [input, weights, slopes] =
                [&input, &leaf.weights, gradient].map(|block| kernels.view(block));
            kernels.add_product(leaf.gradient(), input.t(), slopes);
            bias.inspect(|bias| kernels.add_rows(bias.gradient(), gradient));
            of_input.update(|sum| kernels.product(slopes, weights.t(), sum));
        };
        (output, back)
    }

    /// `scale × dropout(input)`
    fn thinned(&self, input: Tracked, scale: f32, mask: Mask) -> Tracked {
        let (output, of_input) = (self.kernels.like(&input.values), input.gradient);
        self.kernels.mix(&output, &input.values, scale, mask, None);
        self.tape.record(output, move |kernels, gradient| {
            kernels.mix(&gradient, &gradient, scale, mask, None);
            of_input.add(kernels, gradient);
        })
    }

    /// `input × gain + bias`, where those two are a row or a single number.
    fn affine(&self, input: Tracked, gain: Rc<Leaf>, bias: Option<Rc<Leaf>>) -> Tracked {
        let Tracked { values: input, gradient: of_input } = input;
        let (output, biases) = (self.kernels.like(&input), bias.as_ref().map(|bias| &bias.weights));
        self.kernels.affine(&output, &input, Some(&gain.weights), biases);
        self.tape.record(output, move |kernels, gradient| {
            bias.inspect(|bias| kernels.add_rows(bias.gradient(), &gradient));
            let terms = kernels.like(&input);
            kernels.affine(&terms, &gradient, Some(&input), None);
            kernels.add_rows(gain.gradient(), &terms);
            kernels.affine(&gradient, &gradient, Some(&gain.weights), None);
            of_input.add(kernels, gradient);
        })
    }
}

impl Ops for CudaOps {
    type Rows = Tracked;
    type Pattern<'a> = Rc<Ranges>;

    fn lookup(&self, ids: &[Id], slots: usize) -> Tracked {
        let (width, rows) = (self.codes.width, self.kernels.device.upload(ids));
        let Block { buffer, .. } = self.kernels.pick_rows(&self.codes, width, &rows, ids.len());
        let values = Block { buffer, rows: ids.len() / slots, width: slots * width };
        Tracked { values: values.into(), gradient: None }
    }

    fn columns(&self, table: model::Matrix, columns: &[u32]) -> Tracked {
        let (table, columns) = (self.leaf(table), columns.to_vec());
        let output = self.kernels.pick_columns(&table.weights, &columns);
        self.tape.record(output, move |kernels, gradient| {
            kernels.add_to_columns(table.gradient(), &columns, &gradient);
        })
    }

    fn linear(&self, input: &Tracked, linear: Linear, then: Epilogue<Tracked>) -> Tracked {
        let (output, back) = self.product(input, linear);
        match then {
            Epilogue::Nothing | Epilogue::Memory => {
                self.tape.record(output, |kernels, gradient| back(kernels, &gradient))
            }
            Epilogue::Relu => {
                self.kernels.keep_where_positive(&output, &output);
                let output = Rc::new(output);
                self.tape.record(output.clone(), move |kernels, gradient| {
                    kernels.keep_where_positive(&gradient, &output);
                    back(kernels, &gradient);
                })
            }
            Epilogue::AddTo { stream, dropout } => {
                let (mask, of_stream) = (self.mask(dropout), stream.gradient);
                self.kernels.mix(&output, &output, 1.0, mask, Some(&stream.values));
                self.tape.record(output, move |kernels, gradient| {
                    let kept = (mask.rate > 0.0).then(|| kernels.like(&gradient));
                    kept.iter().for_each(|kept| kernels.mix(kept, &gradient, 1.0, mask, None));
                    back(kernels, kept.as_ref().unwrap_or(&gradient));
                    of_stream.add(kernels, gradient);
                })
            }
        }
    }

    fn norm(&self, input: &Tracked, norm: Norm) -> Tracked {
        let centred = matches!(norm, Norm::Layer { .. });
        let Tracked { values: input, gradient: of_input } = input.clone();
        let output = self.kernels.norm(&input, centred);
        let normed = self.tape.record(output, move |kernels, gradient| {
            of_input.update(|sum| {
                kernels.norm_gradient(&gradient, sum.as_ref(), &input, centred);
                gradient
            });
        });
        match norm {
            Norm::RootMeanSquare => normed,
            Norm::Layer { gain, bias } => {
                self.affine(normed, self.leaf(gain), Some(self.leaf(bias)))
            }
        }
    }

    fn gelu(&self, Tracked { values: input, gradient: of_input }: Tracked) -> Tracked {
        self.tape.record(self.kernels.gelu(&input), move |kernels, gradient| {
            kernels.gelu_gradient(&gradient, &input);
            of_input.add(kernels, gradient);
        })
    }

    fn scale(&self, input: Tracked, scale: Scale) -> Tracked {
        match scale {
            Scale::Fixed(factor) => self.thinned(input, factor, Mask::default()),
            Scale::Learned(scalar) => self.affine(input, self.leaf(scalar), None),
        }
    }

    fn add(&self, first: Tracked, second: Tracked) -> Tracked {
        let sum = self.kernels.like(&first.values);
        self.kernels.mix(&sum, &first.values, 1.0, Mask::default(), Some(&second.values));
        let (of_first, of_second) = (first.gradient, second.gradient);
        self.tape.record(sum, move |kernels, gradient| {
            of_second.update(|sum| {
                let total = kernels.like(&gradient);
                kernels.mix(&total, &gradient, 1.0, Mask::default(), sum.as_ref());
                total
            });
            of_first.add(kernels, gradient);
        })
    }

    fn drop_out(&self, input: Tracked, rate: f32) -> Tracked {
        self.thinned(input, 1.0, self.mask(rate))
    }

    fn pattern(&self, pattern: &Pattern) -> Rc<Ranges> {
        Ranges::new(pattern, self.training, &self.kernels.device).into()
    }

    fn attend(
        &self,
        queries: &Tracked,
        memory: &Tracked,
        heads: usize,
        pattern: &Rc<Ranges>,
        dropout: f32,
    ) -> Tracked {
        let Tracked { values: queries, gradient: of_queries } = queries.clone();
        let Tracked { values: memory, gradient: of_memory } = memory.clone();
        let (ranges, mask) = (pattern.clone(), self.mask(dropout));
        let attention = Attention { queries, memory, ranges, heads, mask };
        let (output, log_totals) = attention.forward(&self.kernels);
        let output = Rc::new(output);
        self.tape.record(output.clone(), move |kernels, gradient| {
            let [queries, memory] = attention.backward(kernels, &output, &log_totals, &gradient);
            of_queries.add(kernels, queries);
            of_memory.add(kernels, memory);
        })
    }

    fn select(&self, input: &Tracked, width: usize, rows: &[u32]) -> Tracked {
        let (dims, of_input) = ([input.values.rows, input.values.width], input.gradient.clone());
        let (count, rows) = (rows.len(), self.kernels.device.upload(rows));
        let output = self.kernels.pick_rows(&input.values, width, &rows, count);
        // Training picks no row twice.
        self.tape.record(output, move |kernels, gradient| {
            of_input.add(kernels, kernels.place_rows(&gradient, &rows, dims));
        })
    }

    fn first_columns(&self, input: Tracked, count: usize) -> Tracked {
        let (width, of_input) = (input.values.width, input.gradient);
        self.tape.record(
            self.kernels.resize_rows(&input.values, count),
            move |kernels, gradient| {
                of_input.add(kernels, kernels.resize_rows(&gradient, width));
            },
        )
    }

    fn append(&self, first: Tracked, second: Tracked) -> Tracked {
        assert!(!self.training, "training has no cache of keys");
        Tracked {
            values: self.kernels.append(&first.values, &second.values).into(),
            gradient: None,
        }
    }
}

impl Backend for CudaOps {
    async fn read(rows: Vec<Tracked>) -> Result<Vec<f32>, SearchError> {
        let download = |block: &Block| block.buffer.download(block.buffer.address, block.size());
        Ok(rows.iter().flat_map(|rows| download(&rows.values)).collect())
    }
}

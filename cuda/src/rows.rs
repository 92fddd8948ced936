//! Activations and their gradients on the card, and the calls that start the kernels of rows.cu.

use byteglot_core::model::NORM_EPSILON;

use crate::{
    blas::{Product, View},
    device::{Buffer, Device},
    launch::{Argument, Program, WARP, arguments},
    matrix::Matrix,
};

/// `[rows, width]`, in the precision of the [`Kernels`] that made it.
pub struct Block {
    pub buffer: Buffer,
    pub rows: usize,
    pub width: usize,
}

impl Block {
    pub fn size(&self) -> usize {
        self.rows * self.width
    }
}

impl From<&Block> for Argument {
    fn from(block: &Block) -> Self {
        Self::from(&block.buffer)
    }
}

fn or_null(block: Option<&Block>) -> Option<&Buffer> {
    block.map(|block| &block.buffer)
}

/// A dropout mask, which the kernels compute again wherever they need it.
#[derive(Clone, Copy, Default)]
pub struct Mask {
    pub rate: f32,
    pub seed: u64,
}

/// The values that a thread takes at once, in rows of this width.
fn pack(width: usize) -> usize {
    if width.is_multiple_of(8) { 8 } else { 1 }
}

fn packs(width: usize) -> usize {
    width / pack(width)
}

pub struct Kernels {
    pub device: Device,
    pub bf16: bool,
}

impl Kernels {
    fn bytes(&self, values: usize) -> usize {
        values * if self.bf16 { 2 } else { 4 }
    }

    pub fn empty(&self, rows: usize, width: usize) -> Block {
        Block { buffer: self.device.allocate(self.bytes(rows * width)), rows, width }
    }

    pub fn like(&self, block: &Block) -> Block {
        self.empty(block.rows, block.width)
    }

    pub fn view(&self, &Block { ref buffer, rows, width }: &Block) -> View {
        View { address: buffer.address, rows, width, bf16: self.bf16, transposed: false }
    }

    /// A thread for each pack of `size` values, which come in rows of `width`.
    fn on_packs(&self, kernel: &str, size: usize, width: usize, arguments: &[Argument]) {
        let program = Program::Rows { bf16: self.bf16, pack: pack(width) };
        self.device.launch(program, kernel, size / pack(width), arguments);
    }

    fn on_values(&self, kernel: &str, block: &Block, arguments: &[Argument]) {
        self.on_packs(kernel, block.size(), block.width, arguments);
    }

    fn on_rows(&self, kernel: &str, block: &Block, arguments: &[Argument]) {
        let program = Program::Rows { bf16: self.bf16, pack: pack(block.width) };
        self.device.launch(program, kernel, WARP * block.rows, arguments);
    }

    pub fn narrow(&self, matrix: &Matrix) -> Block {
        let (matrix, [rows, width]) = (matrix.clone().settled(), matrix.dims());
        let output = self.empty(rows, width);
        self.on_values("narrow", &output, arguments![&output, matrix.view.address]);
        output
    }

    /// `left × right`, added to `start` if there is one.
    pub fn product(&self, left: View, right: View, start: Option<Block>) -> Block {
        let product = Product { accumulate: start.is_some(), ..Product::default() };
        let output = start.unwrap_or_else(|| self.empty(left.dims()[0], right.dims()[1]));
        self.device.multiply(self.view(&output), left, right, product);
        output
    }

    pub fn add_product(&self, sum: &Matrix, left: View, right: View) {
        let product = Product { accumulate: true, ..Product::default() };
        self.device.multiply(sum.view, left, right, product);
    }

    /// Cuts `block` into rows as wide as `sum`, and adds them all to it.
    pub fn add_rows(&self, sum: &Matrix, block: &Block) {
        let width = sum.size();
        let ones = self.empty(1, block.size() / width);
        self.on_values("ones", &ones, arguments![&ones]);
        let rows = View { rows: ones.width, width, ..self.view(block) };
        self.add_product(sum, self.view(&ones), rows);
    }

    /// `output = scale × dropout(input) + term`. Here and below, `output` may be `input`.
    pub fn mix(&self, output: &Block, input: &Block, scale: f32, mask: Mask, term: Option<&Block>) {
        let arguments = arguments![output, input, scale, mask.rate, mask.seed, or_null(term)];
        self.on_values("mix", input, arguments);
    }

    /// `output = input × gain + bias`. Those two repeat as often as it takes.
    pub fn affine(
        &self,
        output: &Block,
        input: &Block,
        gain: Option<&Block>,
        bias: Option<&Block>,
    ) {
        let width = gain.or(bias).map_or(1, Block::size);
        let arguments = arguments![output, input, or_null(gain), or_null(bias), packs(width)];
        self.on_packs("affine", input.size(), width, arguments);
    }

    pub fn keep_where_positive(&self, values: &Block, signs: &Block) {
        self.on_values("keep_where_positive", values, arguments![values, signs]);
    }

    pub fn gelu(&self, input: &Block) -> Block {
        let output = self.like(input);
        self.on_values("gelu", input, arguments![&output, input]);
        output
    }

    pub fn gelu_gradient(&self, gradient: &Block, input: &Block) {
        self.on_values("gelu_gradient", input, arguments![gradient, input]);
    }

    pub fn norm(&self, input: &Block, centred: bool) -> Block {
        let (output, width) = (self.like(input), packs(input.width));
        self.on_rows("norm_rows", input, arguments![&output, input, width, centred, NORM_EPSILON]);
        output
    }

    /// Turns the output's gradient into the input's, and adds `term` to it.
    pub fn norm_gradient(
        &self,
        gradient: &Block,
        term: Option<&Block>,
        input: &Block,
        centred: bool,
    ) {
        let width = packs(input.width);
        let arguments = arguments![gradient, or_null(term), input, width, centred, NORM_EPSILON];
        self.on_rows("norm_gradient", input, arguments);
    }

    /// Cuts `all` into rows of `width`, and picks the `count` of them that `rows` names.
    pub fn pick_rows(&self, all: &Block, width: usize, rows: &Buffer, count: usize) -> Block {
        let picked = self.empty(count, width);
        self.on_values("pick_rows", &picked, arguments![&picked, all, rows, packs(width)]);
        picked
    }

    /// The reverse, into zeros of the shape `all_rows` by `all_width`.
    pub fn place_rows(
        &self,
        picked: &Block,
        rows: &Buffer,
        [all_rows, all_width]: [usize; 2],
    ) -> Block {
        let all = self.device.zeros(self.bytes(all_rows * all_width));
        self.on_values("place_rows", picked, arguments![picked, &all, rows, packs(picked.width)]);
        Block { buffer: all, rows: all_rows, width: all_width }
    }

    pub fn resize_rows(&self, input: &Block, width: usize) -> Block {
        let output = self.empty(input.rows, width);
        let arguments = arguments![&output, width, input, input.width];
        self.on_packs("resize_rows", output.size(), 1, arguments);
        output
    }

    pub fn pick_columns(&self, table: &Block, columns: &[u32]) -> Block {
        let (picked, columns) =
            (self.empty(columns.len(), table.rows), self.device.upload(columns));
        let arguments = arguments![&picked, table, &columns, table.rows, table.width];
        self.on_packs("pick_columns", picked.size(), 1, arguments);
        picked
    }

    pub fn add_to_columns(&self, table: &Matrix, columns: &[u32], gradient: &Block) {
        let mut picks: Vec<[u32; 2]> = columns.iter().copied().zip(0..).map(Into::into).collect();
        picks.sort_unstable();
        let (picks, [length, width]) = (self.device.upload(&picks), table.dims());
        let arguments = arguments![table.view.address, gradient, &picks, length, width];
        self.on_packs("add_to_columns", gradient.size(), 1, arguments);
    }

    pub fn append(&self, first: &Block, second: &Block) -> Block {
        let both = self.empty(first.rows + second.rows, first.width);
        let (start, [before, after]) =
            (both.buffer.address, [first, second].map(|block| self.bytes(block.size())));
        self.device.copy(start, first.buffer.address, before);
        self.device.copy(start + before as u64, second.buffer.address, after);
        both
    }

    /// The summed loss in nats, and the gradient of the smoothed loss times `weight`.
    pub fn cross_entropy(
        &self,
        logits: &Block,
        answers: &Buffer,
        smoothing: f32,
        weight: f32,
    ) -> (Matrix, Block) {
        // In rows of a warp's worth and more, so that summing them keeps the card busy.
        let nats = Matrix::zeros([logits.rows.div_ceil(256), 256], &self.device);
        let (gradient, width) = (self.like(logits), packs(logits.width));
        let arguments =
            arguments![&gradient, nats.view.address, logits, answers, width, smoothing, weight];
        self.on_rows("cross_entropy", logits, arguments);
        (nats.total(), gradient)
    }
}

//! Starts the kernels of attention.cu.

use std::{ops::Range, rc::Rc};

use byteglot_core::model::Pattern;

use crate::{
    device::{Buffer, Device},
    launch::{Argument, Program, WARP, arguments},
    rows::{Block, Kernels, Mask},
};

/// A [`Pattern`] on the card.
pub struct Ranges {
    /// For each query, the start and end of its keys.
    keys: Buffer,
    key_rows: Option<Buffer>,
    /// For each key, the start and end of its queries. Only the gradient needs them.
    queries: Option<Buffer>,
}

impl Ranges {
    pub(crate) fn new(pattern: &Pattern, training: bool, device: &Device) -> Self {
        let ends = |range: Range<usize>| [range.start as u32, range.end as u32];
        let (mut keys, mut queries) = (Vec::new(), Vec::new());
        for group in &pattern.groups {
            keys.extend(
                group.queries.clone().map(|query| ends(pattern.visible_keys(group, query))),
            );
            if training {
                let in_order = group.keys.start == queries.len() && pattern.key_rows.is_none();
                assert!(in_order, "in training, each key belongs to one group");
                let Range { start, end } = group.queries;
                let first_reader = |key| if pattern.causal { start + key } else { start };
                queries.extend((0..group.keys.len()).map(|key| ends(first_reader(key)..end)));
            }
        }
        Self {
            keys: device.upload(&keys),
            key_rows: pattern.key_rows.as_ref().map(|rows| device.upload(rows)),
            queries: training.then(|| device.upload(&queries)),
        }
    }
}

/// One use of attention.
pub(crate) struct Attention {
    pub queries: Rc<Block>,
    pub memory: Rc<Block>,
    pub ranges: Rc<Ranges>,
    pub heads: usize,
    pub mask: Mask,
}

impl Attention {
    /// The output, and the logarithms of the softmaxes' denominators.
    pub fn forward(&self, kernels: &Kernels) -> (Block, Buffer) {
        let (queries, memory, ranges) = (&*self.queries, &*self.memory, &self.ranges);
        let Self { heads, mask: Mask { rate, seed }, .. } = *self;
        let (output, log_totals) = (kernels.like(queries), self.float_for_each_head(kernels));
        let (keys, key_rows) = (&ranges.keys, ranges.key_rows.as_ref());
        let arguments =
            arguments![&output, &log_totals, queries, memory, keys, key_rows, heads, rate, seed];
        self.launch(kernels, "attend", queries.rows, arguments);
        (output, log_totals)
    }

    /// The gradients of the queries and of the memory.
    #[rustfmt::skip]
    pub fn backward(
        &self,
        kernels: &Kernels,
        output: &Block,
        log_totals: &Buffer,
        gradient: &Block,
    ) -> [Block; 2] {
        let (queries, memory, ranges) = (&*self.queries, &*self.memory, &self.ranges);
        let Self { heads, mask: Mask { rate, seed }, .. } = *self;
        let [of_queries, of_memory] = [queries, memory].map(|block| kernels.like(block));
        let means = self.float_for_each_head(kernels);
        self.launch(kernels, "queries_gradient", queries.rows, arguments![
            &of_queries, &means, gradient, output, log_totals, queries, memory,
            &ranges.keys, heads, rate, seed,
        ]);
        self.launch(kernels, "memory_gradient", memory.rows, arguments![
            &of_memory, &means, gradient, log_totals, queries, memory,
            ranges.queries.as_ref(), heads, rate, seed,
        ]);
        [of_queries, of_memory]
    }

    fn float_for_each_head(&self, kernels: &Kernels) -> Buffer {
        kernels.device.allocate(4 * self.queries.rows * self.heads)
    }

    fn launch(&self, kernels: &Kernels, kernel: &str, rows: usize, arguments: &[Argument]) {
        // About 16 values for each thread: more would spill registers, and fewer add shuffles.
        let (mut pack, mut lanes) = (self.queries.width / self.heads, 1);
        while pack >= 32 && pack.is_multiple_of(16) && lanes < WARP {
            (pack, lanes) = (pack / 2, lanes * 2);
        }
        let program = Program::Attention { bf16: kernels.bf16, pack, lanes };
        kernels.device.launch(program, kernel, rows * self.heads * lanes, arguments);
    }
}

//! The model's operations as burn tensor operations, which run on every device.

use burn::tensor::{DType, Device, Distribution, Int, Tensor, TensorData, activation};
use byteglot_core::{
    file::Member,
    model::{Codes, Epilogue, Id, Layout, Linear, Matrix, NORM_EPSILON, Norm, Ops, Pattern, Scale},
};

use crate::gather::Gather;

/// Added to the score of a key that a query may not read.
const HIDDEN: f32 = -1e9;

/// One member's weights on a device.
pub struct TensorOps {
    /// `[ids, code_width]`, already permuted.
    pub(crate) codes: Tensor<2>,
    pub(crate) matrices: Vec<Tensor<2>>,
    /// The type that matrix products are computed in.
    pub(crate) products: DType,
}

impl TensorOps {
    pub fn load(layout: &Layout, codes: &Codes, member: &Member, device: &Device) -> Self {
        let matrices = member.matrices.iter().zip(&layout.matrices);
        Self {
            codes: upload(codes.permuted(&member.permutation), codes.width(), device),
            matrices: matrices
                .map(|(weights, spec)| upload(weights.to_f32().to_vec(), spec.outputs, device))
                .collect(),
            products: DType::F32,
        }
    }

    fn matrix(&self, matrix: Matrix) -> Tensor<2> {
        self.matrices[matrix.0].clone()
    }
}

fn thinned<const D: usize>(values: Tensor<D>, rate: f32) -> Tensor<D> {
    if rate == 0.0 {
        return values;
    }
    let kept = f64::from(1.0 - rate);
    let mask = values.random_like(Distribution::Bernoulli(kept)) / kept;
    values * mask
}

pub(crate) fn upload(values: Vec<f32>, width: usize, device: &Device) -> Tensor<2> {
    let shape = [values.len() / width, width];
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub(crate) fn upload_indices(indices: &[u32], device: &Device) -> Tensor<1, Int> {
    let signed: Vec<i32> = indices.iter().map(|index| index.cast_signed()).collect();
    Tensor::from_data(TensorData::new(signed, [indices.len()]), device)
}

/// A pattern with every group padded to the size of the largest, for batched matrix products.
pub struct PaddedPattern {
    queries: Gather,
    keys: Gather,
    /// Takes the real queries' results back out.
    results: Gather,
    /// `[groups, 1, queries or 1, keys]`
    hidden: Tensor<4>,
    groups: usize,
}

impl Ops for TensorOps {
    type Rows = Tensor<2>;
    type Pattern<'a> = PaddedPattern;

    fn lookup(&self, ids: &[Id], slots: usize) -> Tensor<2> {
        let [_, width] = self.codes.dims();
        let codes = self.codes.clone().select(0, upload_indices(ids, &self.codes.device()));
        codes.reshape([ids.len() / slots, slots * width])
    }

    fn columns(&self, table: Matrix, columns: &[u32]) -> Tensor<2> {
        let columns = upload_indices(columns, &self.codes.device());
        self.matrix(table).select(1, columns).transpose()
    }

    fn linear(&self, input: &Tensor<2>, linear: Linear, then: Epilogue<Tensor<2>>) -> Tensor<2> {
        let [input, weights] =
            [input.clone(), self.matrix(linear.weights)].map(|side| side.cast(self.products));
        let mut product = input.matmul(weights).cast(DType::F32);
        if let Some(bias) = linear.bias {
            product = product + self.matrix(bias);
        }
        match then {
            Epilogue::Nothing | Epilogue::Memory => product,
            Epilogue::Relu => activation::relu(product),
            Epilogue::AddTo { stream, dropout } => stream + thinned(product, dropout),
        }
    }

    fn norm(&self, input: &Tensor<2>, norm: Norm) -> Tensor<2> {
        let scaled = |rows: Tensor<2>| {
            rows.clone() * (rows.square().mean_dim(1) + NORM_EPSILON).sqrt().recip()
        };
        match norm {
            Norm::RootMeanSquare => scaled(input.clone()),
            Norm::Layer { gain, bias } => {
                scaled(input.clone() - input.clone().mean_dim(1)) * self.matrix(gain)
                    + self.matrix(bias)
            }
        }
    }

    fn gelu(&self, input: Tensor<2>) -> Tensor<2> {
        activation::gelu(input)
    }

    fn scale(&self, input: Tensor<2>, scale: Scale) -> Tensor<2> {
        match scale {
            Scale::Fixed(factor) => input * factor,
            Scale::Learned(scalar) => input * self.matrix(scalar),
        }
    }

    fn add(&self, first: Tensor<2>, second: Tensor<2>) -> Tensor<2> {
        first + second
    }

    fn drop_out(&self, input: Tensor<2>, rate: f32) -> Tensor<2> {
        thinned(input, rate)
    }

    fn pattern(&self, pattern: &Pattern) -> PaddedPattern {
        let groups = &pattern.groups;
        // Whole vectors of keys, and so few distinct kernels to compile.
        let most_keys =
            groups.iter().map(|group| group.keys.len()).max().unwrap_or(1).next_multiple_of(16);
        let most_queries = groups.iter().map(|group| group.queries.len()).max().unwrap_or(1);
        let most_queries = most_queries.next_multiple_of(if most_queries > 16 { 16 } else { 4 });
        let mask_rows = if pattern.causal { most_queries } else { 1 };

        let (mut queries, mut keys, mut results, mut hidden) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, group) in groups.iter().enumerate() {
            results
                .extend((0..group.queries.len()).map(|query| Some(index * most_queries + query)));
            queries.extend(group.queries.clone().map(Some));
            queries.resize((index + 1) * most_queries, None);
            keys.extend(group.keys.clone().map(|key| Some(pattern.key_row(key))));
            keys.resize((index + 1) * most_keys, None);
            for query in (group.queries.start..).take(mask_rows) {
                let visible = pattern.visible_keys(group, query).len().min(group.keys.len());
                hidden.extend((0..most_keys).map(|key| if key < visible { 0.0 } else { HIDDEN }));
            }
        }
        let device = self.codes.device();
        PaddedPattern {
            queries: Gather::new(queries, &device),
            keys: Gather::new(keys, &device),
            results: Gather::new(results, &device),
            hidden: upload(hidden, most_keys, &device).reshape([
                groups.len(),
                1,
                mask_rows,
                most_keys,
            ]),
            groups: groups.len(),
        }
    }

    fn attend(
        &self,
        queries: &Tensor<2>,
        memory: &Tensor<2>,
        heads: usize,
        pattern: &PaddedPattern,
        dropout: f32,
    ) -> Tensor<2> {
        let [_, width] = queries.dims();
        let head_width = width / heads;
        // [groups * rows, width] -> [groups, heads, rows, head_width]
        let by_head = |padded: Tensor<2>| {
            let [rows, _] = padded.dims();
            padded
                .reshape([pattern.groups, rows / pattern.groups, heads, head_width])
                .swap_dims(1, 2)
        };
        let queries = by_head(pattern.queries.apply(queries.clone() / (head_width as f32).sqrt()));
        let [keys, values] = [0, width]
            .map(|start| by_head(pattern.keys.apply(memory.clone().narrow(1, start, width))));
        let shares =
            activation::softmax(queries.matmul(keys.swap_dims(2, 3)) + pattern.hidden.clone(), 3);
        let read = thinned(shares, dropout).matmul(values);
        pattern.results.apply(read.swap_dims(1, 2).reshape([-1, width as i32]))
    }

    fn select(&self, input: &Tensor<2>, width: usize, rows: &[u32]) -> Tensor<2> {
        let gather =
            Gather::new(rows.iter().map(|&row| Some(row as usize)).collect(), &self.codes.device());
        gather.apply(input.clone().reshape([-1, width as i32]))
    }

    fn first_columns(&self, input: Tensor<2>, count: usize) -> Tensor<2> {
        input.narrow(1, 0, count)
    }

    fn append(&self, first: Tensor<2>, second: Tensor<2>) -> Tensor<2> {
        Tensor::cat(vec![first, second], 0)
    }
}

//! Matrix products for training on one CPU thread: bf16 where the processor multiplies it
//! natively, and the `gemm` crate's f32 everywhere else.

#[cfg(target_arch = "x86_64")]
mod bf16;

/// A matrix inside a slice of floats.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    values: &'a [f32],
    /// Of the matrix as it is stored, before `transposed` applies.
    stored: [usize; 2],
    /// From one stored row to the next.
    stride: usize,
    transposed: bool,
}

impl<'a> View<'a> {
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self::strided(values, [values.len() / columns, columns], columns)
    }

    pub fn strided(values: &'a [f32], stored: [usize; 2], stride: usize) -> Self {
        assert!(stored[0] > 0 && (stored[0] - 1) * stride + stored[1] <= values.len());
        Self { values, stored, stride, transposed: false }
    }

    pub fn t(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    pub fn dims(&self) -> [usize; 2] {
        let [rows, columns] = self.stored;
        if self.transposed { [columns, rows] } else { [rows, columns] }
    }

    /// Steps to the next row and to the next column.
    fn strides(&self) -> [usize; 2] {
        if self.transposed { [1, self.stride] } else { [self.stride, 1] }
    }
}

/// `target += scale * left × right` in f32, where `target`'s rows are `stride` apart.
pub fn add_product(target: &mut [f32], stride: usize, scale: f32, left: View, right: View) {
    let ([rows, depth], [right_depth, columns]) = (left.dims(), right.dims());
    assert!(depth == right_depth && (rows - 1) * stride + columns <= target.len());
    let ([left_row, left_column], [right_row, right_column]) = (left.strides(), right.strides());
    // SAFETY: the target's extent is checked above, and each view's when it was made.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            depth,
            target.as_mut_ptr(),
            1,
            stride as isize,
            true,
            left.values.as_ptr(),
            left_column as isize,
            left_row as isize,
            right.values.as_ptr(),
            right_column as isize,
            right_row as isize,
            1.0,
            scale,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}

/// How large products are computed. Sums are f32 either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arithmetic {
    /// Only ever true on a processor that has the instructions.
    bf16: bool,
}

/// A right-hand matrix rearranged once for many products. It is empty where that gains nothing.
#[derive(Default)]
pub struct Packed(#[cfg(target_arch = "x86_64")] Option<bf16::Panels>);

impl Arithmetic {
    pub fn new(prefer_bf16: bool) -> Self {
        #[cfg(target_arch = "x86_64")]
        let available = bf16::available();
        #[cfg(not(target_arch = "x86_64"))]
        let available = false;
        Self { bf16: prefer_bf16 && available }
    }

    pub fn is_bf16(self) -> bool {
        self.bf16
    }

    pub fn pack(self, #[allow(unused_variables, reason = "only x86 packs")] right: View) -> Packed {
        #[cfg(target_arch = "x86_64")]
        if self.bf16 {
            // SAFETY: `bf16` vouches for the instructions.
            return Packed(Some(unsafe { bf16::Panels::new(right) }));
        }
        Packed::default()
    }

    /// `left × right`
    pub fn product(self, left: View, right: View) -> Vec<f32> {
        #[cfg(target_arch = "x86_64")]
        if self.bf16 && left.transposed && !right.transposed {
            // SAFETY: `bf16` vouches for the instructions.
            return unsafe { bf16::sum_of_outer_products(left.t(), right) };
        }
        self.pack(right).product(left, right, None, |_, _| ())
    }

    /// `matrix × matrixᵀ`, which is symmetric, so about half of it need be computed.
    pub fn gram(self, matrix: View) -> Vec<f32> {
        #[cfg(target_arch = "x86_64")]
        if self.bf16 {
            // SAFETY: `bf16` vouches for the instructions.
            return unsafe { bf16::gram(matrix) };
        }
        self.product(matrix, matrix.t())
    }
}

impl Packed {
    /// `start + left × right`, where `self` was packed from `right`. `finish` gets each block of
    /// the result, with the index of its first value, while the block is still in the cache.
    pub fn product(
        &self,
        left: View,
        right: View,
        start: Option<&[f32]>,
        mut finish: impl FnMut(usize, &mut [f32]),
    ) -> Vec<f32> {
        #[cfg(target_arch = "x86_64")]
        if let (Some(panels), false) = (&self.0, left.transposed) {
            // SAFETY: panels are only made on a processor that has the instructions.
            return unsafe { panels.product(left, start, &mut finish) };
        }
        let ([rows, _], [_, columns]) = (left.dims(), right.dims());
        let mut result = start.map_or_else(|| vec![0.0; rows * columns], <[f32]>::to_vec);
        add_product(&mut result, columns, 1.0, left, right);
        finish(0, &mut result);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn naive(left: View, right: View) -> Vec<f32> {
        let at = |view: &View, row: usize, column: usize| {
            view.values[row * view.strides()[0] + column * view.strides()[1]]
        };
        let ([rows, depth], [_, columns]) = (left.dims(), right.dims());
        let cell = |index: usize| {
            (0..depth).map(|k| at(&left, index / columns, k) * at(&right, k, index % columns)).sum()
        };
        (0..rows * columns).map(cell).collect()
    }

    /// Small integers are exact in bf16, so any difference is a fault in the indexing.
    #[test]
    fn products_are_exact_for_every_shape_and_orientation() {
        let mut rng = fastrand::Rng::with_seed(1);
        for [rows, depth, columns] in
            [[1, 1, 1], [8, 32, 32], [77, 33, 257], [130, 601, 47], [257, 64, 9]]
        {
            let mut random =
                |count| (0..count).map(|_| f32::from(rng.i8(-8..=8))).collect::<Vec<_>>();
            let (a, b) = (random(rows * depth), random(depth * columns));
            for arithmetic in [Arithmetic::new(false), Arithmetic::new(true)] {
                for left in [View::new(&a, depth), View::new(&a, rows).t()] {
                    assert_eq!(
                        arithmetic.gram(left),
                        naive(left, left.t()),
                        "{arithmetic:?} {rows}x{depth}"
                    );
                    for right in [View::new(&b, columns), View::new(&b, depth).t()] {
                        let case = format!("{arithmetic:?} {rows}x{depth}x{columns}");
                        assert_eq!(arithmetic.product(left, right), naive(left, right), "{case}");
                    }
                }
            }
        }
    }
}

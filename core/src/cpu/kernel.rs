//! What the kernels have in common on processors that sum four products of bytes at once.

/// Yields `multiply::<$kernel>`, compiled with the features, if this processor has them all.
macro_rules! multiplier {
    ($name:literal, $kernel:ty, $detect:ident, $($feature:tt),+) => {{
        use $crate::cpu::{Rows, int8::{Kernel, Multiplier, PackedMatrix, multiply}};
        $(#[target_feature(enable = $feature)])+
        unsafe fn function(input: &Rows, matrix: &PackedMatrix, output: &mut Rows, floor: f32) {
            // SAFETY: the features were detected below.
            unsafe { multiply::<$kernel>(input, matrix, output, floor) }
        }
        ($($detect!($feature))&&+).then_some(Multiplier { name: $name, quad_order: <$kernel>::QUAD_ORDER, function })
    }};
}

/// Defines a kernel from its vector type, how many vectors of sums fit the registers, and the
/// step that adds the products of four inputs to them.
macro_rules! kernel {
    ($name:ident, offset $offset:literal, [$vector:ty; $count:literal], $splat:ident, $step:expr) => {
        struct $name;

        impl $crate::cpu::int8::Kernel for $name {
            type Input = u8;
            const INPUT_OFFSET: i32 = $offset;

            #[inline(always)]
            fn input(value: i8) -> u8 {
                value.cast_unsigned().wrapping_add($offset)
            }

            #[inline(always)]
            unsafe fn tile<const ROWS: usize>(
                rows: [&[[u8; $crate::cpu::int8::QUAD]]; ROWS],
                panel: &[$crate::cpu::int8::Slab],
                sums: &mut [[i32; $crate::cpu::int8::PANEL]; 4],
            ) {
                const IN_SLAB: usize = size_of::<$crate::cpu::int8::Slab>() / size_of::<$vector>();
                // Fewer rows take more columns, so that no step waits for the one before.
                let width = const { $count / ROWS.next_power_of_two() }.min(IN_SLAB);
                assert!(rows.iter().all(|row| row.len() == panel.len()));
                // SAFETY: the caller has the instructions. A slab and a row of sums are both `IN_SLAB`
                // vectors, slabs are aligned, and the rows' length is checked above.
                unsafe {
                    for first in (0..IN_SLAB).step_by(width) {
                        let mut totals: [[$vector; IN_SLAB]; ROWS] = std::mem::zeroed();
                        for (index, slab) in panel.iter().enumerate() {
                            let weights = std::ptr::from_ref(slab).cast::<$vector>().add(first);
                            for row in 0..ROWS {
                                let inputs =
                                    $splat(i32::from_le_bytes(*rows[row].get_unchecked(index)));
                                for vector in 0..width {
                                    let total = &mut totals[row][vector];
                                    *total = $step(*total, inputs, weights.add(vector).read());
                                }
                            }
                        }
                        for row in 0..ROWS {
                            let sums = sums[row].as_mut_ptr().cast::<$vector>().add(first);
                            for vector in 0..width {
                                sums.add(vector).write_unaligned(totals[row][vector]);
                            }
                        }
                    }
                }
            }
        }
    };
}

pub(super) use {kernel, multiplier};

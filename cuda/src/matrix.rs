//! f32 matrices, with the arithmetic that an optimiser needs.

use std::{
    ops::{Add, Div, Mul, Sub},
    sync::Arc,
};

use crate::{
    blas::{Product, View},
    device::{Buffer, Device},
    launch::{Program, WARP, arguments},
};

/// A matrix, or a stack of matrices of one shape that are all treated alike. A small matrix takes
/// the card less time than asking for it takes the host, so fewer calls are what counts.
#[derive(Clone)]
pub struct Matrix {
    device: Device,
    buffer: Arc<Buffer>,
    /// Of its first layer.
    pub(crate) view: View,
    layers: usize,
    /// A factor that is still to be applied. The next operation does that at no cost.
    scale: f32,
}

/// As `combine` in matrix.cu numbers them.
#[derive(Clone, Copy)]
enum Operation {
    Sum,
    Product,
    Quotient,
    Larger,
    Root,
}

impl Matrix {
    pub fn upload(values: &[f32], width: usize, device: &Device) -> Self {
        Self::new(device, device.upload(values), 1, [values.len() / width, width])
    }

    pub fn zeros(dims: [usize; 2], device: &Device) -> Self {
        Self::new(device, device.zeros(4 * dims[0] * dims[1]), 1, dims)
    }

    pub(crate) fn empty(device: &Device, layers: usize, dims: [usize; 2]) -> Self {
        Self::new(device, device.allocate(4 * layers * dims[0] * dims[1]), layers, dims)
    }

    fn new(device: &Device, buffer: Buffer, layers: usize, [rows, width]: [usize; 2]) -> Self {
        let view = View { address: buffer.address, rows, width, bf16: false, transposed: false };
        Self { device: device.clone(), buffer: Arc::new(buffer), view, layers, scale: 1.0 }
    }

    pub fn download(&self) -> Vec<f32> {
        let settled = self.clone().settled();
        settled.buffer.download(settled.view.address, self.size())
    }

    pub fn dims(&self) -> [usize; 2] {
        self.view.dims()
    }

    fn layer_size(&self) -> usize {
        self.view.rows * self.view.width
    }

    pub(crate) fn size(&self) -> usize {
        self.layers * self.layer_size()
    }

    /// With its memory holding its values as they are.
    pub(crate) fn settled(self) -> Self {
        if self.scale == 1.0 { self } else { self + 0.0 }
    }

    /// Copies nothing if they came from [`Matrix::unstack`].
    pub fn stack(layers: Vec<Self>) -> Self {
        let layers: Vec<Self> = layers.into_iter().map(Self::settled).collect();
        let (first, bytes) = (&layers[0], 4 * layers[0].size());
        let place = |start: u64, index: usize| start + (index * bytes) as u64;
        let in_place = layers.iter().enumerate().all(|(index, layer)| {
            Arc::ptr_eq(&layer.buffer, &first.buffer)
                && layer.view.address == place(first.view.address, index)
        });
        if in_place {
            return Self { layers: layers.len(), ..first.clone() };
        }
        let stack = Self::empty(&first.device, layers.len(), first.dims());
        for (index, layer) in layers.iter().enumerate() {
            first.device.copy(place(stack.view.address, index), layer.view.address, bytes);
        }
        stack
    }

    pub fn unstack(self) -> Vec<Self> {
        let layer = |index: usize| {
            let address = self.view.address + (4 * index * self.layer_size()) as u64;
            Self { view: View { address, ..self.view }, layers: 1, ..self.clone() }
        };
        (0..self.layers).map(layer).collect()
    }

    /// Only [`Matrix::product`] can take the result.
    pub fn transpose(self) -> Self {
        Self { view: self.view.t(), ..self }
    }

    /// If `rounded`, the factors keep only ten bits, which is quicker on tensor cores.
    pub fn product(self, right: Self, rounded: bool) -> Self {
        let output = Self::empty(&self.device, self.layers, [self.dims()[0], right.dims()[1]]);
        let (scale, layers) = (self.scale * right.scale, self.layers);
        let product = Product { scale, layers, rounded, accumulate: false };
        self.device.multiply(output.view, self.view, right.view, product);
        output
    }

    /// An identity matrix for each layer.
    pub fn identity(&self, size: usize) -> Self {
        let output = Self::empty(&self.device, self.layers, [size, size]);
        let arguments = arguments![output.view.address, size];
        self.device.launch(Program::Matrix, "identity", output.size(), arguments);
        output
    }

    /// The sum of each layer, as `[1, 1]`.
    pub fn total(self) -> Self {
        let row_sums = |matrix: Self| {
            let [rows, width] = matrix.dims();
            let sums = Self::empty(&matrix.device, matrix.layers, [1, rows]);
            let arguments = arguments![sums.view.address, matrix.view.address, width];
            matrix.device.launch(Program::Matrix, "row_sums", WARP * sums.size(), arguments);
            Self { scale: matrix.scale, ..sums }
        };
        row_sums(row_sums(self))
    }

    pub fn square(self) -> Self {
        self.clone() * self
    }

    pub fn sqrt(self) -> Self {
        self.combine(Operation::Root, None, 0.0)
    }

    pub fn clamp_min(self, least: f32) -> Self {
        self.combine(Operation::Larger, None, least)
    }

    /// The second operand is `other` times `factor`, or `factor` alone. `other` has this one's
    /// shape, or one value for each layer.
    fn combine(self, operation: Operation, other: Option<&Self>, factor: f32) -> Self {
        assert!(!self.view.transposed && other.is_none_or(|other| !other.view.transposed));
        let output = Self::empty(&self.device, self.layers, self.dims());
        let arguments = arguments![
            output.view.address,
            operation as usize,
            self.view.address,
            self.scale,
            other.map_or(0, |other| other.view.address),
            factor,
            other.map_or(1, |other| self.size() / other.size()),
        ];
        self.device.launch(Program::Matrix, "combine", self.size(), arguments);
        output
    }
}

impl Mul<f32> for Matrix {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self { scale: self.scale * factor, ..self }
    }
}

impl Div<f32> for Matrix {
    type Output = Self;
    fn div(self, divisor: f32) -> Self {
        Self { scale: self.scale / divisor, ..self }
    }
}

impl Add<f32> for Matrix {
    type Output = Self;
    fn add(self, term: f32) -> Self {
        self.combine(Operation::Sum, None, term)
    }
}

impl Add for Matrix {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        self.combine(Operation::Sum, Some(&other), other.scale)
    }
}

impl Sub for Matrix {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self.combine(Operation::Sum, Some(&other), -other.scale)
    }
}

impl Mul for Matrix {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        self.combine(Operation::Product, Some(&other), other.scale)
    }
}

impl Div for Matrix {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        self.combine(Operation::Quotient, Some(&other), other.scale)
    }
}

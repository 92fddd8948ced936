//! A matrix as one thread sees it. Kernels add its gradient straight into the thread's own sum, so a
//! large model's gradients stand in memory once for each thread.

use std::sync::{Arc, Mutex};

use burn::backend::flex::FlexTensor;
use byteglot_core::math;

use super::graph::{Tracked, values, view};
use crate::train::matmul::{Arithmetic, Packed};

/// A matrix, packed for the forward pass and for the backward one.
pub struct Weight {
    pub values: FlexTensor,
    pub forward: Packed,
    pub backward: Packed,
    pub arithmetic: Arithmetic,
}

impl Weight {
    pub fn new(values: FlexTensor, is_multiplied: bool, arithmetic: Arithmetic) -> Self {
        let pack = |view| if is_multiplied { arithmetic.pack(view) } else { Packed::default() };
        let (forward, backward) = (pack(view(&values)), pack(view(&values).t()));
        Self { values, forward, backward, arithmetic }
    }
}

#[derive(Clone)]
pub struct Leaf {
    pub weight: Arc<Weight>,
    /// Empty until the first term comes.
    gradient: Arc<Mutex<Vec<f32>>>,
}

impl Leaf {
    pub fn new(weight: Arc<Weight>) -> Self {
        Self { weight, gradient: Arc::default() }
    }

    pub fn values(&self) -> &[f32] {
        values(&self.weight.values)
    }

    /// An input that keeps an operation on the graph even if its others need no gradient.
    pub fn node(&self) -> Tracked {
        Tracked::new(self.weight.values.clone()).require_grad()
    }

    pub fn add_gradient(&self, term: Vec<f32>) {
        let mut sum = self.gradient.lock().expect("one thread uses it");
        if sum.is_empty() {
            *sum = term;
        } else {
            add(&mut sum, &term);
        }
    }

    pub fn change_gradient(&self, change: impl FnOnce(&mut [f32])) {
        let mut sum = self.gradient.lock().expect("one thread uses it");
        sum.resize(self.values().len(), 0.0);
        change(&mut sum);
    }

    pub fn take_gradient(&self) -> Vec<f32> {
        std::mem::take(&mut self.gradient.lock().expect("one thread uses it"))
    }
}

byteglot_core::vectorised! {
    pub fn add(target: &mut [f32], values: &[f32]) {
        math::add_scaled(target, 1.0, values);
    }
}

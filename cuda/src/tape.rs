//! Remembers how to take a gradient back through each operation, and does so in reverse order.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use crate::rows::{Block, Kernels, Mask};

/// What an operation takes and gives.
#[derive(Clone)]
pub struct Tracked {
    pub(crate) values: Rc<Block>,
    /// `None` if nothing learned lies behind it, or if there is no training.
    pub(crate) gradient: Option<Gradient>,
}

/// The sum so far of what has come back to some rows. It owns its memory, so kernels can change it.
#[derive(Clone, Default)]
pub struct Gradient(Rc<Cell<Option<Block>>>);

pub trait Receives {
    /// `add` takes the sum so far, and gives the new one. It is not called if none is wanted.
    fn update(&self, add: impl FnOnce(Option<Block>) -> Block);

    fn add(&self, kernels: &Kernels, term: Block) {
        self.update(|sum| {
            sum.inspect(|sum| kernels.mix(&term, &term, 1.0, Mask::default(), Some(sum)));
            term
        });
    }
}

impl Receives for Option<Gradient> {
    fn update(&self, add: impl FnOnce(Option<Block>) -> Block) {
        if let Some(Gradient(sum)) = self {
            sum.set(Some(add(sum.take())));
        }
    }
}

type StepBack = Box<dyn FnOnce(&Kernels)>;

pub struct Tape {
    /// `None` records nothing.
    steps: Option<RefCell<Vec<StepBack>>>,
}

impl Tape {
    pub fn new(records: bool) -> Self {
        Self { steps: records.then(RefCell::default) }
    }

    /// `back` gets the gradient of `output`, once all of it has come.
    pub fn record(
        &self,
        output: impl Into<Rc<Block>>,
        back: impl FnOnce(&Kernels, Block) + 'static,
    ) -> Tracked {
        let gradient = self.steps.as_ref().map(|steps| {
            let gradient = Gradient::default();
            let Gradient(sum) = gradient.clone();
            let step =
                move |kernels: &Kernels| back(kernels, sum.take().expect("all rows are used"));
            steps.borrow_mut().push(Box::new(step));
            gradient
        });
        Tracked { values: output.into(), gradient }
    }

    /// Each step frees the activations that it held.
    pub fn unwind(&self, kernels: &Kernels) {
        self.steps.iter().flat_map(RefCell::take).rev().for_each(|step| step(kernels));
    }
}

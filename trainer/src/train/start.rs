//! The weights that a member starts from: random ones, a saved member's, or a branch of one.

use std::collections::BTreeMap;

use byteglot_burn::train::{Example, LearnerState, Method, Parameter};
use byteglot_core::{
    file::{Member, Weights},
    model::{Codes, Id, Layout, Permutation, Role, inputs::Batch},
    tokens::{Token, VOCABULARY},
};

/// How strongly a refitted input matrix is held to its old values, against the data's total of 1.
const RIDGE: f64 = 1e-4;

/// Layers start small, so that the network begins as a short path from input to output. A standard
/// model under Adam starts as fairseq's do, since that is what its recipes were tuned with.
pub fn fresh(layout: &Layout, method: Method, seed: u64) -> LearnerState {
    let mut state = continued(&Member::random(layout, seed));
    let standard = layout.shape.standard.as_ref();
    let root_of_width = (layout.shape.width as f32).sqrt();
    let like_fairseq = standard.is_some() && method == Method::Adam;
    for (Parameter { weights, .. }, spec) in state.parameters.iter_mut().zip(&layout.matrices) {
        let mut scale = |by: f32| weights.iter_mut().for_each(|weight| *weight *= by);
        match spec.role {
            Role::Hidden | Role::Residual if like_fairseq => {
                scale((2.0 * spec.inputs as f32 / (spec.inputs + spec.outputs) as f32).sqrt())
            }
            // With subwords it is also the table of inputs.
            Role::Output if standard.is_some() => {}
            Role::Input | Role::Hidden | Role::Positions => scale(0.6),
            Role::Residual | Role::Output => scale(0.1),
            Role::Bias => weights.fill(0.0),
            Role::Gain => weights.fill(1.0),
            Role::Scalar => {
                let chosen = standard.and_then(|standard| standard.output_scale);
                weights
                    .fill(chosen.filter(|_| spec.name == "output.scale").unwrap_or(root_of_width))
            }
        }
    }
    state
}

pub fn continued(member: &Member) -> LearnerState {
    let parameters =
        member.matrices.iter().map(|weights| Parameter::new(weights.to_f32().to_vec())).collect();
    LearnerState { permutation: member.permutation.clone(), parameters, steps: 0 }
}

/// The member that a state stands for: its averaged weights, if it keeps any.
pub fn member_of<T>(state: &LearnerState<T>, values: impl Fn(&T) -> Vec<f32>) -> Member {
    let weights = |parameter: &Parameter<T>| {
        Weights::F32(values(parameter.average.as_ref().unwrap_or(&parameter.weights)).into())
    };
    Member {
        permutation: state.permutation.clone(),
        matrices: state.parameters.iter().map(weights).collect(),
    }
}

/// `parent` under a new permutation, behaving as nearly as it can like `parent` on `sample`.
///
/// The output's columns only change places. The input matrices now meet other codes, and are
/// refitted by least squares. Codes have fewer dimensions than there are bytes, so rare bytes come
/// out wrong until training mends them, each member in its own way. A one-hot model has no such
/// matrices, and must learn its new bytes. Subwords are never permuted.
pub fn branched(
    parent: &Member,
    layout: &Layout,
    codes: &Codes,
    seed: u64,
    sample: &[Example],
) -> LearnerState {
    if layout.shape.subwords() > 0 {
        return continued(parent);
    }
    let mut state = LearnerState { permutation: Permutation::random(seed), ..continued(parent) };
    if layout.shape.standard.is_some() {
        return state;
    }
    let mut batch = Batch::default();
    for Example { source, target, tags } in sample {
        batch.push(&layout.shape, &codes.tokens(source), &codes.tokens(target), *tags);
    }
    let tables =
        [&parent.permutation, &state.permutation].map(|permutation| codes.permuted(permutation));
    let code_width = layout.shape.code_width;
    let all_ids = [&batch.sources.ids, &batch.patches.ids, &batch.outputs.ids];
    let inputs = state
        .parameters
        .iter_mut()
        .zip(&layout.matrices)
        .filter(|(_, spec)| spec.role == Role::Input);
    for ((parameter, spec), ids) in inputs.zip(all_ids) {
        let slots = spec.inputs / code_width;
        for (slot, weights) in
            parameter.weights.chunks_exact_mut(code_width * spec.outputs).enumerate()
        {
            let mut shares: BTreeMap<Id, f64> = BTreeMap::new();
            for row in ids.chunks_exact(slots) {
                *shares.entry(row[slot]).or_default() += slots as f64 / ids.len() as f64;
            }
            refit(weights, code_width, &shares, &tables);
        }
    }

    let output = &mut state.parameters.last_mut().expect("the output matrix comes last").weights;
    for row in output.as_chunks_mut::<VOCABULARY>().0 {
        let before = row.to_vec();
        for token in 0..VOCABULARY as Token {
            row[state.permutation.apply(token) as usize] =
                before[parent.permutation.apply(token) as usize];
        }
    }
    state
}

/// Replaces one slot's `[code_width, outputs]` weights W by the V that minimises
/// Σ share·|new code·V − old code·W|² + RIDGE·|V − W|².
fn refit(
    weights: &mut [f32],
    code_width: usize,
    shares: &BTreeMap<Id, f64>,
    [old, new]: &[Vec<f32>; 2],
) {
    let outputs = weights.len() / code_width;
    // The normal equations, each row followed by its right-hand sides.
    let mut system = vec![vec![0.0; code_width + outputs]; code_width];
    for (index, (row, weights)) in system.iter_mut().zip(weights.chunks_exact(outputs)).enumerate()
    {
        row[index] = RIDGE;
        add_scaled(&mut row[code_width..], RIDGE, weights);
    }
    for (&id, &share) in shares {
        let [old_code, new_code] =
            [old, new].map(|table| &table[id as usize * code_width..][..code_width]);
        let mut equation = vec![0.0; code_width + outputs];
        add_scaled(&mut equation, 1.0, new_code);
        for (&value, weights) in old_code.iter().zip(weights.chunks_exact(outputs)) {
            add_scaled(&mut equation[code_width..], value.into(), weights);
        }
        for (row, &value) in system.iter_mut().zip(new_code) {
            add_scaled(row, share * f64::from(value), &equation);
        }
    }
    // Gauss-Jordan. The matrix is positive definite, so it needs no pivoting.
    for pivot in 0..code_width {
        let unit: Vec<f64> =
            system[pivot].iter().map(|value| value / system[pivot][pivot]).collect();
        for row in &mut system {
            let factor = -row[pivot];
            add_scaled(row, factor, &unit);
        }
        system[pivot] = unit;
    }
    for (weight, &solved) in
        weights.iter_mut().zip(system.iter().flat_map(|row| &row[code_width..]))
    {
        *weight = solved as f32;
    }
}

fn add_scaled<T: Copy + Into<f64>>(target: &mut [f64], scale: f64, values: &[T]) {
    target.iter_mut().zip(values).for_each(|(target, &value)| *target += scale * value.into());
}

#[cfg(test)]
mod tests {
    use byteglot_burn::train::{Hardware, Learner, Optimiser, Step};
    use byteglot_core::model::{Shape, inputs::Tags};

    use super::*;

    #[test]
    fn a_branch_has_a_new_permutation_and_its_parents_loss() {
        let layout = Layout::new(&Shape { code_width: 32, ..Shape::tiny() });
        let codes = Codes::new(&layout.shape, None, ["aa"]);
        let tag = codes.tag("aa").unwrap();
        let tags = Tags { from: tag, to: tag, domain: None };
        let sample =
            [Example { source: b"la sala".into(), target: b"the hall at last".into(), tags }];
        let loss = |state| {
            let mut learner =
                Learner::new(&layout, &codes, &Optimiser::default(), &Hardware::cpu(false), state);
            learner.gradients(&sample, Step::default());
            learner.take_loss()
        };
        let parent = Member::random(&layout, 1);
        let branch = branched(&parent, &layout, &codes, 2, &sample);
        assert_ne!(branch.permutation, parent.permutation);
        let unfitted =
            LearnerState { permutation: branch.permutation.clone(), ..continued(&parent) };
        let expected = loss(continued(&parent));
        assert!((loss(branch) - expected).abs() < 0.02 && (loss(unfitted) - expected).abs() > 0.5);
    }
}

//! Which of a checkpoint's tensors go into each of our matrices.

use std::{iter, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use byteglot_core::{
    file::{Precision, Weights},
    model::{Layout, MatrixSpec},
};
use xxhash_rust::xxh3::xxh3_64;

use super::tensors::{Tensors, Values};

/// Our name for a part of a stack or layer, and the modules whose outputs it holds side by side.
const NAMES: [(&str, &[&str]); 14] = [
    ("positions", &["embed_positions"]),
    ("input_norm", &["layernorm_embedding"]),
    ("norm", &["layer_norm"]),
    ("own.queries", &["self_attn.q_proj"]),
    ("own.memory", &["self_attn.k_proj", "self_attn.v_proj"]),
    ("own.output", &["self_attn.out_proj"]),
    ("own.norm", &["self_attn_layer_norm"]),
    ("source.queries", &["encoder_attn.q_proj"]),
    ("source.memory", &["encoder_attn.k_proj", "encoder_attn.v_proj"]),
    ("source.output", &["encoder_attn.out_proj"]),
    ("source.norm", &["encoder_attn_layer_norm"]),
    ("expand", &["fc1"]),
    ("contract", &["fc2"]),
    ("feed_forward.norm", &["final_layer_norm"]),
];
/// The one table of pieces is stored under any or all of these.
const TABLE: [&str; 4] = [
    "shared.weight",
    "encoder.embed_tokens.weight",
    "decoder.embed_tokens.weight",
    "lm_head.weight",
];
const OUTPUT_BIAS: &str = "final_logits_bias";
/// Endings of tensors that hold nothing learned: fairseq's version numbers and sinusoids.
const UNLEARNED: [&str; 3] = [".version", ".embed_positions.weights", "._float_tensor"];
/// Learned positions start with rows that are never read.
const POSITION_OFFSET: usize = 2;

pub fn convert(
    mut tensors: Tensors,
    layout: &Layout,
    precision: Precision,
) -> Result<Vec<Weights>> {
    keep_one_table(&mut tensors)?;
    // The largest comes first, so that its two copies are held while little else is.
    let mut order: Vec<_> = layout.matrices.iter().enumerate().collect();
    order.sort_by_key(|(_, spec)| std::cmp::Reverse(spec.size()));
    let mut matrices = Vec::new();
    for (index, spec) in order {
        let weights = Weights::F32(matrix(&mut tensors, spec)?);
        matrices.push(match precision.of(spec) {
            Precision::F32 => (index, weights),
            Precision::Int8 => (index, Weights::Int8(weights.to_int8(spec.outputs).into_owned())),
        });
    }
    let is_learned = |name: &&String| !UNLEARNED.iter().any(|ending| name.ends_with(ending));
    if let Some(name) = tensors.0.keys().find(is_learned) {
        bail!("it holds {name}, which has no place in the model that config.json describes");
    }
    matrices.sort_by_key(|(index, _)| *index);
    Ok(matrices.into_iter().map(|(_, weights)| weights).collect())
}

/// Leaves the table under its first name. Whether it is tied is judged by what is stored.
fn keep_one_table(tensors: &mut Tensors) -> Result<()> {
    let copies: Vec<_> =
        TABLE.iter().filter_map(|name| Some((name, tensors.0.remove(*name)?))).collect();
    if let [(first, _), _, ..] = &copies[..] {
        let mut expected = None;
        for (name, copy) in &copies {
            let hash = xxh3_64(&copy.read().with_context(|| format!("cannot read {name}"))?.bytes);
            ensure!(
                *expected.get_or_insert(hash) == hash,
                "{name} differs from {first}; only models with tie_word_embeddings can be imported"
            );
        }
    }
    tensors.0.extend(copies.into_iter().next().map(|(_, table)| (TABLE[0].to_owned(), table)));
    Ok(())
}

/// `decoder.3.own.memory.bias` gives `decoder.layers.3.self_attn.k_proj.bias` and its `v_proj`.
fn their_names(ours: &str) -> Option<Vec<String>> {
    let (stack, rest) = match ours {
        "output" => return Some(vec![TABLE[0].into()]),
        "output.bias" => return Some(vec![OUTPUT_BIAS.into()]),
        _ => ours.split_once('.')?,
    };
    let (layer, rest) = match rest.split_once('.') {
        Some((index, rest)) if index.parse::<usize>().is_ok() => (format!("layers.{index}."), rest),
        _ => (String::new(), rest),
    };
    let (part, kind) = match rest.strip_suffix(".bias") {
        Some(part) => (part, "bias"),
        None => (rest.trim_end_matches(".gain"), "weight"),
    };
    let (_, modules) = NAMES.iter().find(|(name, _)| *name == part)?;
    Some(modules.iter().map(|module| format!("{stack}.{layer}{module}.{kind}")).collect())
}

/// PyTorch stores `[outputs, inputs]`, and we `[inputs, outputs]`.
fn matrix(tensors: &mut Tensors, spec: &MatrixSpec) -> Result<Arc<[f32]>> {
    let names = their_names(&spec.name).expect("every matrix of a subword model is in the table");
    let columns = spec.outputs / names.len();
    let skipped = if spec.name.ends_with(".positions") { POSITION_OFFSET } else { 0 };
    let expected = match spec.inputs {
        1 if names == [OUTPUT_BIAS] => vec![1, columns],
        1 => vec![columns],
        inputs => vec![skipped + columns, inputs],
    };
    let mut parts = Vec::new();
    for name in &names {
        let Some(tensor) = tensors.0.remove(name) else {
            ensure!(name == OUTPUT_BIAS, "its weights lack {name}");
            continue;
        };
        let found = &tensor.shape;
        ensure!(*found == expected, "{name} is {found:?}, but config.json makes it {expected:?}");
        parts.push(tensor.read().with_context(|| format!("cannot use {name}"))?);
    }
    let mut weights: Arc<[f32]> = iter::repeat_n(0.0, spec.size()).collect();
    let out = Arc::get_mut(&mut weights).expect("it is new");
    for (index, values) in parts.iter().enumerate() {
        transpose(values, skipped..skipped + columns, &mut out[index * columns..], spec);
    }
    let is_finite = weights.iter().fold(true, |all, weight| all & weight.is_finite());
    ensure!(is_finite, "{} holds a value that is not a number", names.join(" or "));
    Ok(weights)
}

/// Writes `rows` of `values` into the first columns of `out`, a cache line of them at a time.
fn transpose(values: &Values, rows: std::ops::Range<usize>, out: &mut [f32], spec: &MatrixSpec) {
    const BLOCK_ROWS: usize = 16;
    let mut block = vec![0.0; BLOCK_ROWS * spec.inputs];
    for first in rows.clone().step_by(BLOCK_ROWS) {
        let count = BLOCK_ROWS.min(rows.end - first);
        values.copy(first * spec.inputs, &mut block[..count * spec.inputs]);
        for (input, line) in out.chunks_mut(spec.outputs).enumerate() {
            for (row, weight) in line[first - rows.start..][..count].iter_mut().enumerate() {
                *weight = block[row * spec.inputs + input];
            }
        }
    }
}

//! What training needs in memory, and how much of a batch goes through the model at once.
//!
//! A step adds up the gradients of shards. A shard's size follows from the model and the device,
//! never from what is free at the moment, so that a resumed run repeats the same sums.

use byteglot_core::model::{Layout, MatrixSpec, Shape};

use super::{Hardware, Optimiser};

/// The most tokens of source and target that one CPU thread takes through the model at once. Fewer
/// keep more in the cache; more spread the cost of reading the weights.
const CPU_SHARD_TOKENS: u64 = 6144;
/// A large model's shard has fewer, so that its activations take about this much.
const CPU_SHARD_BYTES: u64 = 600 << 20;
/// The same for a GPU. burn's attention pads, so there every sentence counts as the longest does.
const GPU_SHARD_TOKENS: u64 = 160_000;
/// Room for a long pair, since none is ever cut.
const LEAST_SHARD_TOKENS: u64 = 512;
/// Assumed of a GPU whose driver does not say.
const UNKNOWN_ROOM_BYTES: u64 = 4 << 30;
/// Keys that a typical row attends to.
const KEYS: usize = 128;

#[derive(Clone, Copy, Debug)]
pub struct MemoryPlan {
    /// An estimate of the peak, on the device that trains.
    pub bytes: u64,
    /// Of that, the weights and what the optimiser keeps of them, which is what a checkpoint holds.
    pub state_bytes: u64,
    pub shard_tokens: usize,
    /// Cheap activations are computed again for the backward pass, and not kept.
    pub recompute: bool,
}

impl MemoryPlan {
    pub fn new(layout: &Layout, optimiser: &Optimiser, hardware: &Hardware) -> Self {
        let bytes = |spec: &MatrixSpec| 4 * spec.size() as u64;
        let weights = 4 * layout.parameters();
        let state_bytes: u64 = (layout.matrices.iter())
            .map(|spec| {
                let has_variance = !optimiser.method.orthogonalises(spec.role);
                bytes(spec) * (2 + u64::from(has_variance) + u64::from(optimiser.average_steps > 0))
            })
            .sum();
        // Products and updates make passing copies of one matrix at a time.
        let largest = layout.matrices.iter().map(bytes).max().unwrap_or(0);
        let fitting = |memory: Option<u64>, fixed: u64, per_token: u64| {
            let room = |memory: u64| (memory / 10 * 9).saturating_sub(state_bytes + fixed);
            (memory.map_or(UNKNOWN_ROOM_BYTES, room) / per_token)
                .clamp(LEAST_SHARD_TOKENS, GPU_SHARD_TOKENS)
        };
        let (fixed, shard_tokens, per_token, recompute) = match hardware {
            Hardware::Cpu(arithmetic) => {
                let (threads, per_token) =
                    (rayon::current_num_threads() as u64, token_bytes(&layout.shape, 1, 2));
                let tokens =
                    (CPU_SHARD_BYTES / per_token).clamp(LEAST_SHARD_TOKENS, CPU_SHARD_TOKENS);
                let packed = if arithmetic.is_bf16() { weights } else { 0 };
                (packed + threads * (weights + largest), tokens, threads * per_token, false)
            }
            Hardware::Tensors { memory, .. } => {
                // The step's gradient, the shard's, and the weights at half precision.
                let fixed = 2 * weights + weights / 2 + 2 * largest;
                let per_token = token_bytes(&layout.shape, 3, 6);
                let tokens = fitting(*memory, fixed, per_token);
                (fixed, tokens, per_token, tokens < GPU_SHARD_TOKENS / 16)
            }
            Hardware::Cuda { device, .. } => {
                // The gradient, the kernels' copy of the weights, and an update's passing results.
                let (fixed, per_token) =
                    (2 * weights + 4 * largest, token_bytes(&layout.shape, 1, 2));
                (fixed, fitting(Some(device.memory()), fixed, per_token), per_token, false)
            }
        };
        let bytes = state_bytes + fixed + shard_tokens * per_token;
        Self { bytes, state_bytes, shard_tokens: shard_tokens as usize, recompute }
    }
}

/// Activations kept for each token, as the mean of a source's and a target's, by a backend that
/// keeps that many copies of each layer's results and of the logits.
fn token_bytes(shape: &Shape, layer_copies: usize, logit_copies: usize) -> u64 {
    let layer = |width: usize, hidden: usize, attentions: usize| {
        2 * width + 2 * hidden + attentions * (6 * width + shape.heads * KEYS)
    };
    let rows = shape.encoder_layers * layer(shape.width, shape.feed_forward, 1)
        + shape.decoder_layers * layer(shape.width, shape.feed_forward, 2);
    let layers = match shape.standard {
        Some(_) => rows,
        None => {
            2 * rows / (shape.patch + 1)
                + shape.byte_layers * layer(shape.byte_width, shape.byte_feed_forward, 1)
        }
    };
    4 * (layer_copies * layers + logit_copies * shape.vocabulary()) as u64 / 2
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use byteglot_core::model::Standard;

    use super::*;
    use crate::train::Method;

    #[test]
    fn nllb_600m_is_planned_into_24_gb_and_not_into_12() {
        let layout = Layout::new(&Shape {
            width: 1024,
            heads: 16,
            feed_forward: 4096,
            encoder_layers: 12,
            decoder_layers: 12,
            standard: Some(Standard { subwords: 256_206, norm_first: true, ..Standard::default() }),
            ..Shape::default()
        });
        assert_eq!(layout.parameters() / 1_000_000, 615);
        let plan = |memory| {
            let adam = Optimiser { method: Method::Adam, ..Optimiser::default() };
            MemoryPlan::new(&layout, &adam, &Hardware::tensors(Device::flex(), true, Some(memory)))
        };
        assert!(plan(24 << 30).bytes < 24 << 30 && plan(24 << 30).recompute);
        assert!(plan(12 << 30).bytes > 12 << 30);
    }
}

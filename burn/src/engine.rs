//! Translation on a burn device.

use burn::tensor::{Device, Tensor};
use byteglot_core::{
    file::{Header, Member, Model},
    search::{Backend, Engine, Ensemble, Hypothesis, Request, SearchError, SearchOptions, batches},
};

use crate::TensorOps;

/// Source bytes times beam width in one batch. A step costs a GPU about the same however many
/// hypotheses it holds, so batches are as large as a browser's 128 MB buffers safely allow.
const BATCH_BYTES: usize = 24_576;

/// Searches with float weights on a GPU, or on any other burn device.
pub struct BurnEngine {
    pub ensemble: Ensemble<TensorOps>,
    device: Device,
}

impl BurnEngine {
    pub fn new(model: &Model, device: &Device) -> Self {
        let mut engine = Self::empty(&model.header, device);
        model.members.iter().for_each(|member| engine.add_member(member));
        engine
    }

    /// An engine whose members are still to come.
    pub fn empty(header: &Header, device: &Device) -> Self {
        Self { ensemble: Ensemble::new(header), device: device.clone() }
    }

    pub fn add_member(&mut self, member: &Member) {
        self.ensemble.add(member, |layout, codes, member| {
            TensorOps::load(layout, codes, member, &self.device)
        });
    }
}

impl Engine for BurnEngine {
    async fn search(
        &self,
        requests: &[Request],
        options: &SearchOptions,
    ) -> Result<Vec<Vec<Hypothesis>>, SearchError> {
        search_on_gpu(&self.ensemble, requests, options).await
    }
}

/// One large batch after another.
pub async fn search_on_gpu(
    ensemble: &Ensemble<impl Backend>,
    requests: &[Request],
    options: &SearchOptions,
) -> Result<Vec<Vec<Hypothesis>>, SearchError> {
    let batches = batches::split(requests, options, BATCH_BYTES, 1);
    let mut found = Vec::new();
    for batch in &batches {
        found.push(ensemble.search(requests, batch, options).await?);
    }
    Ok(batches::join(&batches, found))
}

impl Backend for TensorOps {
    async fn read(rows: Vec<Tensor<2>>) -> Result<Vec<f32>, SearchError> {
        let data = Tensor::cat(rows, 0).into_data_async().await;
        let data = data.map_err(|error| SearchError::Device(error.to_string()))?;
        data.try_into_vec().map_err(|error| SearchError::Device(error.to_string()))
    }
}

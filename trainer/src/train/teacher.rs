//! A model that translates training text, and remembers its work in the run's folder.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use byteglot_burn::train::Hardware;
use byteglot_core::{
    file::Model,
    search::{Engine, Request, SearchOptions},
    text::{Guard, Language},
    translator::Languages,
};
use xxhash_rust::xxh3::Xxh3;

use crate::{
    data::Lines,
    device::{DeviceEngine, is_large},
    files,
};

/// Lines translated between two chances to stop.
const CHUNK_LINES: usize = 512;

pub struct Teacher {
    engine: DeviceEngine,
    languages: Languages,
    /// A hash of its weights, so that another teacher's work is never taken for its own.
    identity: Xxh3,
    folder: PathBuf,
}

impl Teacher {
    pub fn new(model: &Model, hardware: &Hardware, folder: PathBuf) -> Result<Self> {
        let mut identity = Xxh3::new();
        for weights in model.members.iter().flat_map(|member| &member.matrices) {
            identity.update(bytemuck::cast_slice(&weights.to_f32()));
        }
        let gpu = is_large(&model.header.shape).then_some(hardware);
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let languages = Languages::new(&model.header);
        Ok(Self { engine: DeviceEngine::new(model, gpu), languages, identity, folder })
    }

    /// Its own forms of two languages, if it translates straight from the one into the other.
    pub fn direction(&self, from: &str, to: &str) -> Option<[&Language; 2]> {
        let is_direct = self.languages.via(from, to).is_ok_and(|via| via.is_none());
        is_direct.then_some([self.languages.find(from).ok()?, self.languages.find(to).ok()?])
    }

    /// Up to `most` of `lines`, evenly spaced, and their translations. `go_on` hears how many lines
    /// are done of how many, and can cut the work short.
    pub fn translate(
        &self,
        lines: &Lines,
        direction: [&Language; 2],
        most: usize,
        beam: usize,
        mut go_on: impl FnMut(usize, usize) -> bool,
    ) -> Result<[Lines; 2]> {
        let count = lines.len().min(most);
        let chosen: Vec<&[u8]> =
            (0..count).map(|index| lines.get(index * lines.len() / count)).collect();
        let (mut originals, mut translations) = (Lines::default(), Lines::default());
        for (index, chunk) in chosen.chunks(CHUNK_LINES).enumerate() {
            if !go_on(index * CHUNK_LINES, count) {
                break;
            }
            let found = self.translate_chunk(chunk, direction, beam)?;
            for (original, translation) in chunk.iter().zip(found.split(|&byte| byte == b'\n')) {
                if !translation.is_empty() {
                    originals.push(original);
                    translations.push(translation);
                }
            }
        }
        Ok([originals, translations])
    }

    /// One line for each source. It is empty where the translation never ended, or lost a marker.
    fn translate_chunk(
        &self,
        sources: &[&[u8]],
        [from, to]: [&Language; 2],
        beam: usize,
    ) -> Result<Vec<u8>> {
        let mut name = self.identity.clone();
        name.update(format!("{} {} {beam}\n", from.code, to.code).as_bytes());
        name.update(&sources.join(&b'\n'));
        let path = self.folder.join(format!("{:032x}", name.digest128()));
        if let Ok(earlier) = fs::read(&path) {
            return Ok(earlier);
        }
        let request = |&source: &&[u8]| Request {
            source: source.into(),
            from: from.code.clone(),
            to: to.code.clone(),
            prefix: Vec::new(),
            guard: Guard::new(source, from, to),
        };
        let requests: Vec<Request> = sources.iter().map(request).collect();
        let found = pollster::block_on(
            self.engine.search(&requests, &SearchOptions { beam, ..Default::default() }),
        )?;
        let usable = requests.iter().zip(&found).map(|(request, hypotheses)| {
            let best = hypotheses.first().map(|best| &best.bytes[..]);
            best.filter(|bytes| request.guard.accepts(bytes)).unwrap_or_default()
        });
        let text = usable.collect::<Vec<_>>().join(&b'\n');
        files::write_atomically(&path, &text)?;
        Ok(text)
    }
}

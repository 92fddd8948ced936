//! Downloads public corpora. A file is kept only if it has the hash that its manifest gives.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use sha1::{Digest, Sha1};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{config::ConfigBuilder, typestate::AgentScope};

use crate::commands::UsageError;
use crate::files;

const BUILT_IN: [(&str, &str); 1] = [("americasnlp2021", include_str!("americasnlp2021.toml"))];
/// The largest file that GitHub serves from a repository.
const MAX_FILE_BYTES: u64 = 100 << 20;
const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The files of a corpus, and where to get them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub url: String,
    pub credit: String,
    pub terms: String,
    pub files: Vec<File>,
}

#[derive(Deserialize)]
pub struct File {
    pub local: PathBuf,
    remote: String,
    git_hash: String,
}

impl Manifest {
    /// A built-in manifest by its name, or a TOML file.
    pub fn find(name: &Path) -> Result<Self> {
        let text = match BUILT_IN.iter().find(|(built_in, _)| name == Path::new(built_in)) {
            Some((_, text)) => (*text).to_owned(),
            None if name.extension().is_some() => fs::read_to_string(name)
                .with_context(|| format!("cannot read {}", name.display()))?,
            None => {
                let names = BUILT_IN.map(|(name, _)| name).join(", ");
                bail!(UsageError(format!("no corpus is called {}; try: {names}", name.display())))
            }
        };
        let manifest: Self = match toml::from_str(&text) {
            Ok(manifest) => manifest,
            Err(error) => bail!("{} is no manifest: {}", name.display(), error.message().trim()),
        };
        for File { local, .. } in &manifest.files {
            let stays_inside = local.components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(stays_inside, "{} would lie outside the corpus's folder", local.display());
        }
        Ok(manifest)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Downloaded,
    AlreadyThere,
}

/// The settings that every download starts from.
pub fn agent_config() -> ConfigBuilder<AgentScope> {
    // This fails only if the process already has a provider.
    #[expect(deprecated, reason = "it lacks post-quantum key exchange; the files are public")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // The system's certificates include those of an institution's proxy or mirror.
    let system = rustls_native_certs::load_native_certs().certs;
    let roots = match &system[..] {
        [] => RootCerts::WebPki,
        some => some.iter().map(|der| Certificate::from_der(der).to_owned()).into(),
    };
    ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(roots).build())
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_secs(60)))
}

pub struct Downloader(ureq::Agent);

impl Default for Downloader {
    fn default() -> Self {
        // Enough for the largest file over a slow line.
        Self(agent_config().timeout_recv_body(Some(Duration::from_secs(3600))).build().into())
    }
}

impl Downloader {
    /// Never overwrites a file, because one that differs may hold its owner's corrections.
    pub fn fetch(&self, url: &str, file: &File, folder: &Path) -> Result<Outcome> {
        let path = folder.join(&file.local);
        if path.exists() {
            let bytes =
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let advice = "move it away to download it again";
            ensure!(
                file.is(&bytes),
                "{} differs from the published file: {advice}",
                path.display()
            );
            return Ok(Outcome::AlreadyThere);
        }
        let url = format!(
            "{}/{}",
            url.trim_end_matches('/'),
            utf8_percent_encode(&file.remote, ESCAPED_IN_PATH)
        );
        let download = || {
            self.0
                .get(&url)
                .call()?
                .into_body()
                .into_with_config()
                .limit(MAX_FILE_BYTES)
                .read_to_vec()
        };
        let bytes = download().with_context(|| format!("cannot download {url}"))?;
        ensure!(file.is(&bytes), "{url} does not have the expected hash, so it was not kept");
        let parent = path.parent().unwrap_or(folder);
        fs::create_dir_all(parent).with_context(|| format!("cannot make {}", parent.display()))?;
        files::write_atomically(&path, &bytes)?;
        Ok(Outcome::Downloaded)
    }
}

impl File {
    fn is(&self, bytes: &[u8]) -> bool {
        let hash = Sha1::new_with_prefix(format!("blob {}\0", bytes.len())).chain_update(bytes);
        hex::encode(hash.finalize()).eq_ignore_ascii_case(&self.git_hash)
    }
}

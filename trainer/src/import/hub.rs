//! Downloads from the Hugging Face hub, with the settings and the cache of its own clients.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use ureq::{
    Body,
    config::RedirectAuthHeaders,
    http::{Method, Request, Response},
};

use crate::{data::fetch, files};

const BRANCH: &str = "main";
/// Enough for several gigabytes over a slow line.
const DOWNLOAD_TIME: Duration = Duration::from_secs(24 * 3600);

/// One commit of a model, in the cache.
pub struct Snapshot {
    pub folder: PathBuf,
    /// `None` when the hub is out of reach, so that the folder is all there is.
    pub download: Option<Download>,
}

pub struct Download {
    agent: ureq::Agent,
    /// The model's address, up to the revision.
    url: String,
    /// A commit, so that all files belong together. A mirror that names none leaves the branch.
    revision: String,
    token: Option<String>,
}

pub fn is_name(name: &str) -> bool {
    name.split_once('/').is_some_and(|(owner, model)| is_plain(owner) && is_plain(model))
}

/// Whether a name is safe as one part of a path or of an address.
pub fn is_plain(part: &str) -> bool {
    part.starts_with(|c: char| c.is_ascii_alphanumeric())
        && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// The model's name, if `folder` lies in the cache.
pub fn name_of_snapshot(folder: &Path) -> Option<String> {
    let model = folder.ancestors().nth(2)?.file_name()?.to_str()?;
    Some(model.strip_prefix("models--")?.replace("--", "/"))
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn home() -> Result<PathBuf> {
    let caches = setting("XDG_CACHE_HOME").map(PathBuf::from);
    let caches = caches.or_else(|| Some(env::home_dir()?.join(".cache")));
    (setting("HF_HOME").map(PathBuf::from).or(caches.map(|caches| caches.join("huggingface"))))
        .context("there is no home folder to download into; set HF_HOME")
}

impl Snapshot {
    pub fn find(name: &str) -> Result<Self> {
        let home = home()?;
        let cache = setting("HF_HUB_CACHE").map_or(home.join("hub"), PathBuf::from);
        let model = cache.join(format!("models--{}", name.replace('/', "--")));
        let (snapshots, latest) = (model.join("snapshots"), model.join("refs").join(BRANCH));
        let cached = || {
            let folder = snapshots.join(fs::read_to_string(&latest).ok()?.trim());
            folder.is_dir().then_some(Self { folder, download: None })
        };
        let is_on = |value: String| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase());
        if setting("HF_HUB_OFFLINE").is_some_and(is_on) {
            return cached()
                .context("it is no folder and not in the cache, and HF_HUB_OFFLINE is set");
        }

        let endpoint = setting("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let token = setting("HF_TOKEN").or_else(|| fs::read_to_string(home.join("token")).ok());
        let config = fetch::agent_config()
            .timeout_recv_body(Some(DOWNLOAD_TIME))
            .redirect_auth_headers(RedirectAuthHeaders::SameHost);
        let mut download = Download {
            agent: config.build().into(),
            url: format!("{}/{name}/resolve", endpoint.trim_end_matches('/')),
            revision: BRANCH.into(),
            token: token.map(|token| token.trim().to_owned()),
        };
        // Some mirrors name the commit only in answer to HEAD.
        let response = match (download.ask(Method::HEAD, "config.json"), cached()) {
            (Ok(response), _) => response,
            (Err(error), Some(cached)) => {
                eprintln!("warning: using the copy in the cache, as {endpoint} failed: {error}");
                return Ok(cached);
            }
            (Err(ureq::Error::StatusCode(status @ (401 | 403 | 404))), None) => bail!(
                "it is no folder, and {endpoint} answers {status}; check the name, and set \
                 HF_TOKEN if the model is private or gated"
            ),
            (Err(error), None) => bail!("it is no folder, and {endpoint} failed: {error}"),
        };
        let commit = response.headers().get("x-repo-commit").and_then(|value| value.to_str().ok());
        if let Some(commit) = commit.filter(|commit| is_plain(commit)) {
            download.revision = commit.to_owned();
            make_parent(&latest)?;
            files::write_atomically(&latest, commit.as_bytes())?;
        }
        Ok(Self { folder: snapshots.join(&download.revision), download: Some(download) })
    }
}

impl Download {
    fn ask(&self, method: Method, file: &str) -> Result<Response<Body>, ureq::Error> {
        let url = format!("{}/{}/{file}", self.url, self.revision);
        let mut request = Request::builder().method(method).uri(url);
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        self.agent.run(request.body(())?)
    }

    /// Afterwards `path` holds the whole file, if the model has one of that name.
    pub fn fetch(&self, file: &str, path: &Path) -> Result<()> {
        // A commit's files never change, and a branch's may.
        if self.revision != BRANCH && path.is_file() {
            return Ok(());
        }
        let save = || {
            let body = match self.ask(Method::GET, file) {
                Err(ureq::Error::StatusCode(404)) => return Ok(()),
                response => response?.into_body(),
            };
            let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}")?;
            let bar = ProgressBar::new(body.content_length().unwrap_or(0))
                .with_style(style)
                .with_message(file.to_owned());
            make_parent(path)?;
            let mut out = atomic_write_file::AtomicWriteFile::open(path)?;
            io::copy(&mut bar.wrap_read(body.into_reader()), &mut out)?;
            anyhow::Ok(out.commit()?)
        };
        save().with_context(|| format!("cannot download {file}"))
    }
}

fn make_parent(path: &Path) -> Result<()> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).with_context(|| format!("cannot make {}", parent.display()))
}

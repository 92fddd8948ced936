//! Serves the page as soon as its CPU build is ready, and adds WebGPU when that has compiled.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, anyhow};
use tiny_http::{Header, Request, Response, Server};

use crate::setup::npm_script;
use crate::shell::{Run, root};
use crate::wasm;

/// The same each time if possible, because the browser keeps a page's data by its address.
const USUAL_PORT: u16 = 8080;

#[derive(clap::Args)]
pub struct Args {
    /// The port on loopback [default: 8080, or any free one].
    #[arg(long)]
    port: Option<u16>,
    /// Serve this model instead of the shipped one.
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Leave out the slow WebGPU build.
    #[arg(long)]
    no_gpu: bool,
}

pub fn run(args: Args) -> Result<()> {
    let listen = |port| {
        Server::http(("127.0.0.1", port))
            .map_err(|error| anyhow!("cannot listen on port {port}: {error}"))
    };
    let server = match args.port {
        Some(port) => listen(port)?,
        None => listen(USUAL_PORT).or_else(|_| listen(0))?,
    };
    let model = args.model.map(std::path::absolute).transpose()?;
    let build_site = move || -> Result<()> {
        let mut build = npm_script("build", &["site"])?;
        build.args(model.iter().flat_map(|model| [Path::new("--model"), model])).run()
    };

    wasm::compile(false)?;
    build_site()?;
    let address = format!("http://{}/", server.server_addr());
    println!("The page is at {address}");

    if !args.no_gpu {
        eprintln!("It translates on the CPU. The WebGPU build follows, and takes some minutes.");
        thread::spawn(move || match wasm::Build::Gpu.compile().and_then(|()| build_site()) {
            Ok(()) => eprintln!("WebGPU is ready: reload {address} and take the update."),
            Err(error) => eprintln!("warning: the page stays on the CPU: {error:#}"),
        });
    }
    let site = root().join("dist/web");
    for request in server.incoming_requests() {
        let site = site.clone();
        // A browser that hangs up in mid-file is no fault of ours.
        thread::spawn(move || respond(request, &site).ok());
    }
    Ok(())
}

fn respond(request: Request, site: &Path) -> Result<()> {
    let path = file_for(request.url()).map(|name| site.join(name)).filter(|path| path.is_file());
    let Some(path) = path else {
        return Ok(request.respond(Response::from_string("Not found").with_status_code(404))?);
    };
    let media_type = match path.extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        Some("wasm") => "application/wasm",
        Some("png") => "image/png",
        Some("webmanifest") => "application/manifest+json",
        Some("txt") => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    };
    let header = |name, value| Header::from_bytes(name, value).ok().context("a header is ASCII");
    let response = Response::from_file(File::open(path)?)
        .with_header(header("Content-Type", media_type)?)
        .with_header(header("Cache-Control", "no-cache")?);
    Ok(request.respond(response)?)
}

/// The file that an address names. Only plain names pass, so none leads out of the site.
fn file_for(url: &str) -> Option<&str> {
    let path = url.split('?').next()?.strip_prefix('/')?;
    let is_plain = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    if path.is_empty() { Some("index.html") } else { path.split('/').all(is_plain).then_some(path) }
}

#[test]
fn addresses_stay_inside_the_site() {
    assert_eq!(file_for("/?from=gn&to=es"), Some("index.html"));
    assert_eq!(file_for("/assets/cpu-1f.wasm"), Some("assets/cpu-1f.wasm"));
    for outside in ["/../Cargo.toml", "//etc/hosts", "/assets/../../x", "/a\\..\\b", "/C:/x"] {
        assert_eq!(file_for(outside), None, "{outside}");
    }
}

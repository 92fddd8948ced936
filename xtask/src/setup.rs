//! Finds each tool, installs it if it is missing, and otherwise says what to install.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{Run, cache, cargo, path_in, program, root, target_folder};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

const PYTHON_LINTERS: [&str; 2] = ["ruff==0.17.9", "mypy==2.5.0"];

/// Adds the wasm target to a toolchain that lacks it.
pub fn wasm_target() -> Result<()> {
    let libraries =
        program("rustc").args(["--print", "target-libdir", "--target", WASM_TARGET]).read()?;
    if !Path::new(&libraries).is_dir() {
        let added = program("rustup").args(["target", "add", WASM_TARGET]).run();
        added.with_context(|| format!("Rust's target {WASM_TARGET} is missing: install it"))?;
    }
    Ok(())
}

/// Adds rustfmt and clippy to a toolchain that was installed without them.
pub fn rust_linters() -> Result<()> {
    if cargo("fmt --version").read().is_err() || cargo("clippy --version").read().is_err() {
        let added = program("rustup").args(["component", "add", "rustfmt", "clippy"]).run();
        added.context("rustfmt or clippy is missing: install both")?;
    }
    Ok(())
}

/// Runs one of web/package.json's scripts, with the packages that its lock file names.
pub fn npm_script(name: &str, arguments: &[&str]) -> Result<Command> {
    let web = root().join("web");
    let wanted = fs::read(web.join("package-lock.json"))?;
    let stamp = web.join("node_modules/.installed-lock");
    if fs::read(&stamp).ok().as_ref() != Some(&wanted) {
        npm()?.args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).run()?;
        fs::write(stamp, wanted)?;
    }
    let mut command = npm()?;
    command.args(["run", "--silent", name, "--"]).args(arguments);
    Ok(command)
}

fn npm() -> Result<Command> {
    let mut command = program("npm");
    if which::which("npm").is_err() {
        let node = conda("node", &["nodejs=26"])
            .context("Node.js is missing: install version 26 or later, with npm")?;
        let programs = if cfg!(windows) { node } else { node.join("bin") };
        command = program(programs.join("npm"));
        command.prepend("PATH", &programs);
    }
    command.current_dir(root().join("web"));
    Ok(command)
}

pub struct Browser {
    /// Names the program, both for a user who keeps it elsewhere and for the tests.
    pub variable: &'static str,
    debian_package: &'static str,
    usual_places: &'static [&'static str],
}

pub const CHROMIUM: Browser = Browser {
    variable: "BYTEGLOT_CHROMIUM",
    debian_package: "chromium",
    usual_places: &[
        "chromium",
        "google-chrome",
        "chromium-browser",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        r"C:\Program Files\Google\Chrome\Application\chrome.exe",
        r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
    ],
};

pub const FIREFOX: Browser = Browser {
    variable: "BYTEGLOT_FIREFOX",
    debian_package: "firefox-esr",
    usual_places: &[
        "firefox-esr",
        "firefox",
        "/Applications/Firefox.app/Contents/MacOS/firefox",
        r"C:\Program Files\Mozilla Firefox\firefox.exe",
    ],
};

impl Browser {
    pub fn path(&self) -> Result<PathBuf> {
        let Browser { variable, debian_package, usual_places } = self;
        let find = || path_in(variable).or(usual_places.iter().find_map(|p| which::which(p).ok()));
        find().or_else(|| apt_install(debian_package).ok().and_then(|()| find())).with_context(
            || format!("the tests need {debian_package}: install it, or name it in {variable}"),
        )
    }
}

/// Installs a Debian package. That takes root, which a CI machine has; nobody is asked for it.
fn apt_install(package: &str) -> Result<()> {
    let apt = || {
        let mut command = program("apt-get");
        command.env("DEBIAN_FRONTEND", "noninteractive").arg("-qq");
        command
    };
    apt().arg("update").run()?;
    apt().args(["install", "--yes", "--no-install-recommends", package]).run()
}

/// Points a command at a software Vulkan driver, so that GPU code runs with no GPU.
///
/// It comes from conda-forge, because the lavapipe of Debian 12 crashes on burn's kernels.
pub fn use_software_vulkan(command: &mut Command) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "software Vulkan is set up on Linux only");
    let folder = conda("vulkan", &["mesa-lavapipe>=26", "libvulkan-loader"])?;
    let driver = format!("share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH);
    command.env("VK_ICD_FILENAMES", folder.join(driver));
    command.prepend("LD_LIBRARY_PATH", &folder.join("lib"));
    Ok(())
}

/// Points a command at cuda/emulator/, which it then takes for NVIDIA's libraries.
pub fn use_cuda_emulator(command: &mut Command) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the emulator runs on Linux only");
    let (source, built) = (root().join("cuda/emulator"), target_folder().join("cuda-emulator"));
    _ = fs::remove_dir_all(&built);
    fs::create_dir_all(&built)?;
    fs::copy(source.join("device.h"), built.join("device.h"))?;
    let driver = built.join("libcuda.so");
    let mut compile = program("c++");
    compile.args(["-O3", "-std=c++17", "-Wall", "-Werror", "-shared", "-fPIC"]);
    compile.arg(format!("-DBUILT={built:?}")).arg(source.join("driver.cpp"));
    compile.arg("-o").arg(&driver).run()?;
    for name in ["libnvrtc.so", "libcublas.so"] {
        fs::hard_link(&driver, built.join(name))?;
    }
    command.prepend("LD_LIBRARY_PATH", &built);
    Ok(())
}

/// Runs `python -m MODULE` in an environment that has ruff and mypy.
pub fn python_linter(module: &str) -> Result<Command> {
    let python = cache("python").join(if cfg!(windows) { "Scripts/python" } else { "bin/python" });
    install_once("python", &PYTHON_LINTERS, |folder| {
        let system = which::which("python3").or_else(|_| which::which("python"));
        let system = system.context("Python 3 is missing: install it to lint benches/")?;
        program(system).args(["-m", "venv", "--clear"]).arg(folder).run()?;
        program(&python).args(["-m", "pip", "install", "--quiet"]).args(PYTHON_LINTERS).run()
    })?;
    let mut command = program(python);
    command.args(["-m", module]);
    Ok(command)
}

fn conda(name: &str, packages: &[&str]) -> Result<PathBuf> {
    install_once(name, packages, |folder| {
        ensure!(which::which("micromamba").is_ok(), "there is no micromamba to install it with");
        let mut create = program("micromamba");
        create.args(["create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge"]);
        create.arg("--prefix").arg(folder).args(packages).run()
    })
}

/// Fills a folder of the cache, unless an earlier run finished putting the same packages there.
fn install_once(
    name: &str,
    packages: &[&str],
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = cache(name);
    let (stamp, wanted) = (folder.join(".installed"), packages.join(" "));
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        install(&folder)?;
        fs::write(stamp, wanted)?;
    }
    Ok(folder)
}

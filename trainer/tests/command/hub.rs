//! `import NAME`, against a hub on loopback that each test starts for itself.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::PathBuf,
    process::Output,
    sync::mpsc,
};

use crate::{checkpoints::copy_of, support::Folder};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// Serves `files` as the private model `us/tiny`, with the weights behind a redirect, and `missing`
/// bytes short. Gives its address, and the names that it was asked for.
fn serve(files: PathBuf, missing: usize) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sender, sent) = mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = head.take_while(|line| !line.is_empty()).collect();
            let (place, name) = head[0].split(' ').nth(1).unwrap().rsplit_once('/').unwrap();
            let is_known = place.starts_with("/us/tiny/resolve/") || place == "/large";
            let (status, body) = match fs::read(files.join(name)) {
                _ if !head.iter().any(|line| line.ends_with(": Bearer secret")) => {
                    ("401 No", vec![])
                }
                Ok(_) if name.ends_with(".bin") && place != "/large" => ("302 Found", vec![]),
                Ok(body) if is_known => ("200 OK", body),
                _ => ("404 Not Found", vec![]),
            };
            sender.send(name.to_owned()).ok();
            let is_head = head[0].starts_with("HEAD");
            let commit = if is_head { format!("X-Repo-Commit: {COMMIT}\r\n") } else { "".into() };
            let headers = format!("{commit}Location: /large/{name}\r\nConnection: close");
            let head =
                format!("HTTP/1.1 {status}\r\n{headers}\r\nContent-Length: {}\r\n\r\n", body.len());
            let length = body.len() - if place == "/large" { missing } else { 0 };
            let body = if is_head { &[] } else { &body[..length] };
            stream.write_all(&[head.as_bytes(), body].concat()).ok();
        }
    });
    (url, sent)
}

fn import(folder: &Folder, url: &str, settings: &[(&str, &str)]) -> (bool, String) {
    let mut command = folder.command("import us/tiny --out new.byteglot --force");
    for inherited in ["HF_TOKEN", "HF_HUB_CACHE", "HF_HUB_OFFLINE"] {
        command.env_remove(inherited);
    }
    command.env("HF_ENDPOINT", url).env("HF_HOME", folder.path("home")).envs(settings.to_vec());
    let Output { status, stderr, .. } = command.output().unwrap();
    (status.success(), String::from_utf8(stderr).unwrap())
}

#[test]
fn a_name_is_downloaded_once_into_the_usual_cache() {
    let folder = copy_of("nllb");
    folder.write("hf/README.md", "---\nlicense: mit\n---\n");
    let (url, asked) = serve(folder.path("hf"), 0);
    let (_, report) = import(&folder, &url, &[]);
    assert!(report.contains("answers 401") && report.contains("HF_TOKEN"), "{report}");
    let (_, report) = import(&folder, &url, &[("HF_HUB_OFFLINE", "1")]);
    assert!(report.contains("not in the cache"), "{report}");

    let (succeeded, report) = import(&folder, &url, &[("HF_TOKEN", "secret")]);
    assert!(succeeded, "{report}");
    let downloaded = folder.open("new.byteglot");
    assert_eq!(downloaded.members, folder.import().members);
    assert_eq!(downloaded.header.card.licence, "Derived from us/tiny, whose licence is mit.");
    let cached =
        folder.read(&format!("home/hub/models--us--tiny/snapshots/{COMMIT}/pytorch_model.bin"));
    assert_eq!(cached, folder.read("hf/pytorch_model.bin"));

    asked.try_iter().count();
    folder.write("home/token", "secret\n");
    assert!(import(&folder, &url, &[]).0);
    assert!(!asked.try_iter().any(|name| name == "pytorch_model.bin"));
    assert!(import(&folder, &url, &[("HF_HUB_OFFLINE", "1")]).0);
    assert_eq!(asked.try_iter().count(), 0);
}

#[test]
fn a_download_that_breaks_off_is_not_kept() {
    let folder = copy_of("nllb");
    let (url, _) = serve(folder.path("hf"), 100);
    let (succeeded, report) = import(&folder, &url, &[("HF_TOKEN", "secret")]);
    assert!(!succeeded && report.contains("cannot download pytorch_model.bin"), "{report}");
    let snapshot = folder.path(&format!("home/hub/models--us--tiny/snapshots/{COMMIT}"));
    assert!(snapshot.join("config.json").exists() && !snapshot.join("pytorch_model.bin").exists());
}

#[test]
fn another_architecture_is_refused_before_its_weights_are_fetched() {
    let folder = copy_of("nllb");
    folder.edit_json("hf/config.json", |config| config["model_type"] = "marian".into());
    let (url, asked) = serve(folder.path("hf"), 0);
    assert!(import(&folder, &url, &[("HF_TOKEN", "secret")]).1.contains("\"marian\""));
    assert!(asked.try_iter().all(|name| name == "config.json"));
}

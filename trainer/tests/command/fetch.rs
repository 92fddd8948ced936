//! `data fetch`, against a server on loopback that each test starts for itself.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use crate::support::Folder;

/// `git hash-object` of "hello\n".
const HASH: &str = "ce013625030ba8dba906f756967f9e9ca394464a";

/// Answers every request with `status` and `body`. Gives its address, and the paths asked for.
fn serve(status: &'static str, body: &'static str) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sender, paths) = mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = head.take_while(|line| !line.is_empty()).collect();
            sender.send(head[0].split(' ').nth(1).unwrap().to_owned()).ok();
            let headers = format!("Content-Length: {}\r\nConnection: close", body.len());
            write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").unwrap();
        }
    });
    (url, paths)
}

fn folder_with_manifest(url: &str, local: &str) -> Folder {
    let folder = Folder::new();
    let files = format!(
        "[['{local}', 'año/train.es', '{HASH}'], ['de-en/train.de', 'train.de', '{HASH}']]"
    );
    folder.write(
        "mine.toml",
        format!("url = '{url}'\ncredit = 'Us'\nterms = 'CC0'\nfiles = {files}"),
    );
    folder
}

#[test]
fn a_second_run_downloads_only_what_is_missing_and_spares_edited_files() {
    let (url, paths) = serve("200 OK", "hello\n");
    let folder = folder_with_manifest(&url, "en-es/train.es");
    folder.succeeds("data fetch mine.toml --language Spanish");
    assert_eq!(folder.read("corpora/mine/en-es/train.es"), b"hello\n");
    folder.succeeds("data fetch mine.toml");
    assert_eq!(paths.try_iter().collect::<Vec<_>>(), ["/a%C3%B1o/train.es", "/train.de"]);

    folder.write("corpora/mine/en-es/train.es", "corrected\n");
    folder.fails("data fetch mine.toml", 1, "differs from the published file");
    assert_eq!(folder.read("corpora/mine/en-es/train.es"), b"corrected\n");
}

#[test]
fn a_wrong_or_missing_file_is_not_kept() {
    for (status, expected) in
        [("200 OK", "does not have the expected hash"), ("404 Not Found", "404")]
    {
        let (url, paths) = serve(status, "<html>Sign in to this network</html>");
        let folder = Folder::new();
        folder.fails(
            &format!("data fetch americasnlp2021 --language grn --mirror {url}"),
            1,
            expected,
        );
        assert_eq!(paths.try_iter().collect::<Vec<_>>(), ["/data/guarani-spanish/dev.es"]);
        assert!(!folder.path("corpora").exists());
    }
}

#[test]
fn mistakes_are_refused_before_any_request() {
    let (url, paths) = serve("200 OK", "hello\n");
    let folder = folder_with_manifest(&url, "../outside.es");
    folder.fails("data fetch mine.toml", 1, "outside the corpus's folder");
    folder.fails(&format!("data fetch nonesuch --mirror {url}"), 2, "try: americasnlp2021");
    folder.fails(
        &format!("data fetch americasnlp2021 --language fr --mirror {url}"),
        2,
        "has no fr",
    );
    assert_eq!(paths.try_iter().count(), 0);
}

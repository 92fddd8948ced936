//! Prefixes, folders, and formats that come as two files.

use std::{fs, io::Write};

use byteglot_formats::{Error, ReadOptions, ReadReport, read_corpus};

fn read(
    files: &[(&str, &str)],
    paths: &[&str],
    languages: Option<[&str; 2]>,
) -> Result<(Vec<String>, ReadReport), Error> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file: Box<dyn Write> = Box::new(fs::File::create(path).unwrap());
        if name.ends_with(".gz") {
            file = Box::new(flate2::write::GzEncoder::new(file, flate2::Compression::fast()));
        }
        file.write_all(text.as_bytes()).unwrap();
    }
    let paths: Vec<_> = paths.iter().map(|path| folder.path().join(path)).collect();
    let [from, to] = languages.map_or([None; 2], |languages| languages.map(Some));
    let mut pairs = Vec::new();
    let report = read_corpus(&paths, from, to, &ReadOptions::default(), |pair| {
        pairs.push(format!("{}|{}", pair.source, pair.target))
    })?;
    Ok((pairs, report))
}

const ES_EN: Option<[&str; 2]> = Some(["es", "en"]);

#[test]
fn line_aligned_files_are_found_by_their_languages() {
    let cases = [
        (["a.es", "a.en"], &["a"][..]),
        (["a.v1.spa.gz", "a.v1.eng"], &["a.v1"]),
        (["a.es-MX.txt", "a.EN.txt"], &["a.EN.txt"]),
        (["t/a_es.txt", "t/a_en.txt"], &["t"]),
        (["t/Spanish/a.txt", "t/English/a.txt"], &["t"]),
        (["a.es-en.es", "a.es-en.en"], &["a.es-en"]),
        (["a.src", "a.tgt"], &["a"]),
        (["original.txt", "english version.txt"], &["original.txt", "english version.txt"]),
    ];
    for ([source, target], paths) in cases {
        let files = [(source, "mar\r\n\nsol\n\n"), (target, "sea\nlost\nsun")];
        let (pairs, report) = read(&files, paths, ES_EN).unwrap();
        assert_eq!(pairs, ["mar|sea", "sol|sun"], "{source}");
        assert_eq!(report.skipped["no source text"].first.line, 2);
    }
}

#[test]
fn every_frame_of_a_compressed_file_is_read() {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};
    let frames =
        ["mar\n", "sol\n"].map(|text| compress_to_vec(text.as_bytes(), CompressionLevel::Fastest));
    let folder = tempfile::tempdir().unwrap();
    let (path, mut lines) = (folder.path().join("a.es.zst"), Vec::new());
    fs::write(&path, frames.concat()).unwrap();
    byteglot_formats::read_lines(&path, &ReadOptions::default(), |line| lines.push(line)).unwrap();
    assert_eq!(lines, ["mar", "sol"]);
}

#[test]
fn two_files_are_not_paired_against_their_names() {
    assert!(read(&[("a.en", "sea\n"), ("b.txt", "mar\n")], &["a.en", "b.txt"], ES_EN).is_err());
}

#[test]
fn unequal_sides_are_refused_with_both_counts() {
    let error =
        read(&[("a.es", "a\nb\nc\n"), ("a.en", "a\nb\n")], &["a"], ES_EN).unwrap_err().to_string();
    assert!(error.contains("a.es has 3 lines, but") && error.ends_with("a.en has 2"), "{error}");
}

#[test]
fn a_folder_gives_every_corpus_but_the_held_out_one() {
    let files = [
        ("t/train.es", "mar\n"),
        ("t/train.en", "sea\n"),
        ("t/dev.es", "luna\n"),
        ("t/dev.en", "moon\n"),
        ("t/more/words.csv", "en,es\nsun,sol\n"),
        ("t/french.csv", "en,fr\nsun,soleil\n"),
        ("t/more/words.csv.bak", "es\ten\nsool\tsun\n"),
        ("t/sizes.json", "[1, 2]"),
        ("t/README.txt", "Our texts\n"),
    ];
    let (pairs, report) = read(&files, &["t"], None).unwrap();
    assert_eq!(pairs, ["mar|sea", "sol|sun"]);
    assert_eq!(report.languages, ["es", "en"]);
    assert_eq!((report.notes.len(), report.held_out.len()), (5, 1), "{report}");
}

#[test]
fn a_header_may_name_a_language_that_is_not_known() {
    let (pairs, report) =
        read(&[("a.csv", "Revés,Español\nauga,agua\n")], &["a.csv"], None).unwrap();
    assert_eq!(
        (pairs, report.languages),
        (vec!["auga|agua".into()], ["Revés".into(), "es".into()])
    );
}

#[test]
fn a_header_of_two_languages_is_found_below_a_form_and_not_read_twice() {
    let table = "Autor;Ana\nN°;Español;Inglés\n1;mar;sea\nN°;Español;Inglés\n2;sol;sun\n";
    assert_eq!(read(&[("a.csv", table)], &["a.csv"], None).unwrap().0, ["mar|sea", "sol|sun"]);
}

#[test]
fn monolingual_text_may_be_a_word_file() {
    let body =
        "<w:document><w:body><w:p><w:r><w:t>Hay agua.</w:t></w:r></w:p></w:body></w:document>";
    let folder = tempfile::tempdir().unwrap();
    let (path, mut lines) = (folder.path().join("a.docx"), Vec::new());
    fs::write(&path, crate::zip(&[("word/document.xml", body)])).unwrap();
    byteglot_formats::read_lines(&path, &ReadOptions::default(), |line| lines.push(line)).unwrap();
    assert_eq!(lines, ["Hay agua."]);
}

#[test]
fn subtitles_cut_differently_are_paired_by_time() {
    let english = "1\n0:00:01,000 --> 0:00:02,000\nThere is cold water\n\n2\n0:00:02,000 --> 0:00:03,100\n{\\an8}in the river.\n\n\
                   3\n0:00:09,000 --> 0:00:10,000\n(music)\n";
    let files = [("film.es.vtt", include_str!("../samples/film.vtt")), ("film.en.srt", english)];
    let (pairs, report) = read(&files, &["film"], ES_EN).unwrap();
    assert_eq!(pairs, ["Hay agua fría en el río & el mar.|There is cold water in the river."]);
    assert_eq!(report.skipped.values().map(|skipped| skipped.count).sum::<usize>(), 2);
}

#[test]
fn scripture_is_paired_by_book_and_verse() {
    let english = "\\id RUT\n\\c 1\n\\p \\v 1 It rains. \\v 2 Come\n\\s A heading\n\\p \\v 3 and see.\n\\c 2\n\\v 1 More.\n";
    let files = [
        ("one/08RUTabc.SFM", include_str!("../samples/book.usfm")),
        ("other/RUTxyz.usfm", english),
    ];
    let expected =
        ["Llueve mucho, dijo Ana ayer. Hay agua fría.|It rains.", "Ven y mira.|Come and see."];
    assert_eq!(read(&files, &["one", "other"], ES_EN).unwrap().0, expected);
}

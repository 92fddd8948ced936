//! Tables as people and spreadsheets save them.

use byteglot_formats::{Encoding, glossary_from_bytes, write_tmx, write_tsv};

use crate::{read, refusal, try_read};

const PAIRS: [&str; 2] = ["Yes, the river.|Sí, el río.", "sea|mar"];

#[test]
fn every_way_to_save_a_table_gives_the_same_pairs() {
    let files = [
        "en,es\n\"Yes, the river.\",\"Sí, el río.\"\nsea,mar\n",
        "\u{feff}English;Español\r\nYes, the river.;Sí, el río.\r\n;\r\n\r\nsea;mar",
        "My words\n\nid;ES-mx;notes;EN\n1;Si\u{301}, el ri\u{301}o.;;Yes, the river.\n2;mar;new;sea\n",
        "sep=|\rSpanish text|English text\rSí, el río.|Yes, the river.\rmar|sea\r",
        "Author:,Ana\nen,es,\n\"Yes,\nthe river.\",\"Sí, el río.\",\n sea , mar ,\n",
        "Yes, the river.\tSí, el río.\nsea\tmar\n",
        "target\tsource\n\"Sí, el río.\"\t\"Yes, the river.\"\nmar\tsea\n",
        "sourceLang;targetLang;sourceText;targetText\nen;es;Yes, the river.;Sí, el río.\nes;en;mar;sea\n",
    ];
    for file in files {
        assert_eq!(read("a.csv", file, "en", "es"), PAIRS, "{file}");
    }
}

#[test]
fn quotes_in_a_raw_tsv_are_text() {
    let tsv = "\"Come,\t\"Ven,\nnow\" he said\tya\" dijo\n";
    assert_eq!(read("a.tsv", tsv, "en", "es"), ["\"Come,|\"Ven,", "now\" he said|ya\" dijo"]);
}

#[test]
fn a_doubtful_table_is_refused_or_counted() {
    assert!(
        refusal("a.csv", "en,es\na,b\n\"sea,mar\nsun,sol\n", "en", "es")
            .starts_with("a.csv, line 3")
    );
    assert!(refusal("a.csv", "en,fr\nsea,mer\n", "de", "es").contains("fr (1 × “mer”)"));
    let three = "the sea\tel mar\tla mer\n";
    assert!(refusal("a.tsv", three, "en", "es").contains("3 (1 × “la mer”)"));
    assert_eq!(read("a.tsv", three, "C", "1"), ["la mer|the sea"]);
    let (pairs, report) = try_read("a.csv", b"en,es\nsea,mar\nyes, now,ya\n", "en", "es").unwrap();
    assert_eq!((pairs.len(), report.skipped.len()), (1, 1));
}

#[test]
fn written_pairs_are_read_back_and_are_no_formulas() {
    let pairs = [("=1+1", "'+ki \"a\""), ("+ki <b>&", "@x, -y")];
    let expected = pairs.map(|(source, target)| format!("{source}|{target}"));
    let tsv = write_tsv(pairs, "hch", "es");
    assert!(
        tsv.split(['\t', '\n'])
            .all(|cell| !cell.trim_matches('"').starts_with(['=', '+', '-', '@']))
    );
    assert_eq!(read("a.tsv", &tsv, "hch", "es"), expected);
    assert_eq!(read("a.tmx", &write_tmx(pairs, "hch", "es"), "hch", "es"), expected);
}

#[test]
fn a_glossary_may_lack_a_header_or_a_translation() {
    let terms = |name, text: &str| -> Vec<String> {
        let (terms, _) =
            glossary_from_bytes(name, text.as_bytes(), "es", "en", Encoding::default()).unwrap();
        terms.into_iter().map(|term| format!("{}|{}", term.source, term.target)).collect()
    };
    let files = [
        ("g.tsv", "agua\twater\nPuerto Rico\n"),
        ("g.txt", "agua,water\nPuerto Rico,\n"),
        ("g.csv", "Term;Translation\nagua;water\nPuerto Rico;\n"),
        ("g.csv", "en,es\nwater,agua\n,Puerto Rico\n"),
    ];
    for (name, text) in files {
        assert_eq!(terms(name, text), ["agua|water", "Puerto Rico|Puerto Rico"], "{text}");
    }
    assert_eq!(terms("names.txt", "Ana\nLuis\n"), ["Ana|Ana", "Luis|Luis"]);
}

#[cfg(feature = "spreadsheets")]
#[test]
fn a_workbook_gives_the_sheets_that_have_both_languages() {
    let sheet = |name: &str, rows: &[[&str; 2]]| {
        let cell = |text| {
            format!(
                r#"<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#
            )
        };
        let rows = rows
            .iter()
            .map(|row| format!("<table:table-row>{}</table:table-row>", row.map(cell).concat()));
        format!(r#"<table:table table:name="{name}">{}</table:table>"#, rows.collect::<String>())
    };
    let cover = sheet("Cover", &[["Collected by", "Ana and Luis"]]);
    let words = sheet(
        "Words",
        &[
            ["My words", ""],
            ["Español", "English"],
            ["Sí, el río.", "Yes, the river."],
            ["mar", "sea"],
        ],
    );
    let content = format!(
        "<office:document-content><office:body><office:spreadsheet>{cover}{words}</office:spreadsheet></office:body></office:document-content>"
    );
    let kind = "application/vnd.oasis.opendocument.spreadsheet";
    let ods = crate::zip(&[
        ("mimetype", kind),
        ("META-INF/manifest.xml", "<manifest/>"),
        ("content.xml", &content),
    ]);
    let (pairs, report) = try_read("a.ods", &ods, "en", "es").unwrap();
    assert_eq!(pairs, PAIRS);
    assert!(report.to_string().contains("a.ods [Cover]: passed over"));
}

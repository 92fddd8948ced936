//! Documents, through a stand-in translator that writes capitals.

use byteglot_formats::{Document, DocumentOptions};

use crate::{read, unzip, zip};

pub const WORD: &str = r#"<w:document xmlns:w="w"><w:body><w:p><w:pPr><w:jc w:val="center"/></w:pPr><w:r><w:t xml:space="preserve">Hay ag</w:t></w:r><w:proofErr/><w:r><w:rPr><w:lang w:val="es"/></w:rPr><w:t xml:space="preserve">ua </w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>muy fría</w:t></w:r><w:r><w:t>.</w:t><w:footnoteReference w:id="1"/><w:t xml:space="preserve"> Ven ya.</w:t><w:tab/><w:t>dos</w:t></w:r></w:p></w:body></w:document>"#;

fn options(from: &str, to: &str) -> DocumentOptions {
    DocumentOptions { from: from.into(), to: to.into(), ..DocumentOptions::default() }
}

fn translate_with(
    name: &str,
    bytes: &[u8],
    options: &DocumentOptions,
    translate: impl Fn(&str) -> String,
) -> Vec<u8> {
    let document = Document::open(name, bytes, options).unwrap();
    let translations: Vec<String> = document.texts().iter().map(|text| translate(text)).collect();
    document.write(&translations, "tiny").unwrap()
}

fn shout(name: &str, text: &str, from: &str, to: &str) -> String {
    String::from_utf8(translate_with(name, text.as_bytes(), &options(from, to), str::to_uppercase))
        .unwrap()
}

fn passages(name: &str, bytes: &[u8]) -> Vec<String> {
    let document = Document::open(name, bytes, &options("es", "en")).unwrap();
    document.texts()[..document.passage_count()].to_vec()
}

const NOTICE: &str = "Machine translation by Byteglot (model tiny). It may contain errors.";

#[test]
fn text_keeps_its_layout() {
    assert_eq!(
        shout("a.txt", "\u{feff}  uno  dos\r\n\r\ntres", "es", "en"),
        "\u{feff}  UNO  DOS\r\n\r\nTRES"
    );
}

#[test]
fn html_keeps_its_markup_and_code() {
    let expected = format!(
        r#"<!doctype html>
<html lang="en"><head><meta name="generator" content="{NOTICE}"/><meta charset="utf-8"><title>EL RÍO</title><style>p > b {{ color: red }}</style></head>
<body><p>HAY <a href="a?b&amp;c" title="UN LUGAR">AGUA FRÍA</a> EN EL RÍO.<br>USA <code>ls</code> HOY &lt;YA&gt;.
<p translate="no">Nunca <b>esto</b></p><img alt="UN PEZ" src=x.png><script>if (a < b) {{ go("uno") }}</script>
"#
    );
    assert_eq!(shout("a.html", include_str!("../samples/page.html"), "es", "en"), expected);
}

#[test]
fn markdown_keeps_its_markers_links_and_code() {
    let expected = format!(
        "---\ntitle: uno\n---\n# EL RÍO\n\n> HAY **AGUA FRÍA** EN EL [RÍO](http://example.org/a_b), Y \\*MÁS\\*.\n\n\
         - USA `ls` HOY.\n- MIRA [CASA][casa] Y [MAR][mar] YA.\n\n| UNO | DOS |\n|---|---|\n| PEZ | 12 |\n\n\
         ```\nnunca esto\n```\n\n[casa]: /casa\n[mar]: /mar\n\n<!-- {NOTICE} -->\n"
    );
    assert_eq!(shout("a.md", include_str!("../samples/notes.md"), "es", "en"), expected);
}

#[test]
fn a_style_follows_its_words_to_their_new_place() {
    let translate = |text: &str| match text {
        "Casa" => "House".into(),
        "grande" => "big".into(),
        "Casa muy grande." | "Casa muy grande" => "A very big house.".into(),
        other => panic!("{other}"),
    };
    let cases = [
        ("**Casa** muy grande.", "A very big **house**."),
        ("Casa muy *grande*", "A very *big* house."),
    ];
    for (source, expected) in cases {
        let output = translate_with("a.md", source.as_bytes(), &options("es", "en"), translate);
        assert_eq!(String::from_utf8(output).unwrap().lines().next(), Some(expected));
    }
}

#[test]
fn subtitles_keep_their_times_tags_and_lines() {
    let expected = format!(
        "WEBVTT\nLanguage: en\n\nNOTE {NOTICE}\n\nNOTE una nota\n\nuno\n00:01.000 --> 00:03.000 align:start\n\
         <v Ana>HAY <i>AGUA</i> FRÍA EN\nEL RÍO &amp; EL MAR.\n\n00:03.000 --> 00:04.000\n- VEN.\n- YA VOY.\n"
    );
    assert_eq!(shout("a.vtt", include_str!("../samples/film.vtt"), "es", "en"), expected);
    let srt = "1\r\n00:00:01,000 --> 00:00:02,000\r\nuno dos\r\nuno dos\r\n\r\n";
    assert_eq!(shout("a.srt", srt, "es", "en"), srt.to_uppercase());
}

#[test]
fn a_table_gains_a_column_of_text() {
    let expected = "Lista\nid;Español;en (machine translation by tiny)\n1;\"a;b\";\"A;B\"\n2;;\n3;=a;\u{2060}=A\n";
    assert_eq!(shout("a.csv", "Lista\nid;Español\n1;\"a;b\"\n2\n3;=a\n", "es", "en"), expected);
    let error =
        Document::open("a.csv", b"first one,second one\n", &options("es", "en")).err().unwrap();
    assert!(error.to_string().contains("--column"));
}

#[test]
fn word_runs_are_joined_and_styles_kept() {
    let docx = zip(&[
        ("word/document.xml", WORD),
        ("docProps/core.xml", "<core/>"),
        ("word/media/a.png", "picture"),
    ]);
    assert_eq!(passages("a.docx", &docx), ["Hay agua muy fría. Ven ya.", "dos"]);
    let output = translate_with("a.docx", &docx, &options("es", "en"), str::to_uppercase);
    let body = unzip(&output, "word/document.xml").replace(r#" xml:space="preserve""#, "");
    let expected = r#"<w:t>HAY AGUA </w:t></w:r><w:proofErr/><w:r><w:rPr><w:lang w:val="es"/></w:rPr></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>MUY FRÍA</w:t></w:r><w:r><w:t>.</w:t><w:footnoteReference w:id="1"/><w:t> VEN YA.</w:t><w:tab/><w:t>DOS</w:t>"#;
    assert!(body.contains(expected), "{body}");
    assert!(
        unzip(&output, "docProps/core.xml").ends_with(&format!("{NOTICE}</dc:description></core>"))
    );
    assert_eq!(unzip(&output, "word/media/a.png"), "picture");
}

#[test]
fn tabs_within_word_text_stay() {
    let body = |text| format!("<w:document><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:document>");
    let docx = zip(&[("word/document.xml", &body("1.\tuno &amp; dos&#9;tres\t."))]);
    let output = translate_with("a.docx", &docx, &options("es", "en"), str::to_uppercase);
    assert_eq!(unzip(&output, "word/document.xml"), body("1.\tUNO &amp; DOS&#9;TRES\t."));
}

#[test]
fn opendocument_keeps_spans_and_notes() {
    let content = r#"<o:text><text:h>Uno</text:h><text:p>Hay <text:span text:style-name="T1">agua</text:span> ya.<text:note><text:note-citation>i</text:note-citation><text:note-body><text:p>Poca &amp; fría.</text:p></text:note-body></text:note> Ven.</text:p></o:text>"#;
    let odt = zip(&[("content.xml", content), ("mimetype", "odt")]);
    let output = translate_with("a.odt", &odt, &options("es", "en"), str::to_uppercase);
    let words = ["Uno", "Hay", "agua", "ya.", "Poca", "fría", "Ven"];
    let expected = words
        .iter()
        .fold(content.to_owned(), |text, word| text.replace(word, &word.to_uppercase()));
    assert_eq!(unzip(&output, "content.xml"), expected);
    assert_eq!(&output[30..38], b"mimetype");
}

#[test]
fn scripture_keeps_every_marker() {
    let expected = format!(
        "\\id RUT\n\\rem {NOTICE}\n\\h EL RÍO\n\\c 1\n\\s1 LA LLUVIA\n\\p\n\
         \\v 1 LLUEVE MUCHO,\\f + \\fr 1:1 \\ft O POCO.\\f* DIJO \\nd ANA\\nd* AYER.\\x - \\xo 1:1 \\xt Gen 1:1\\x*\n\
         \\q1 HAY \\w AGUA|lemma=\"agua\"\\w* FRÍA.\n\\v 2-3 VEN Y MIRA.\n"
    );
    assert_eq!(shout("a.usfm", include_str!("../samples/book.usfm"), "es", "en"), expected);
}

#[test]
fn flex_drafts_fill_only_gaps_and_are_not_learned_from() {
    let output = shout("a.flextext", include_str!("../samples/story.flextext"), "qaa", "es");
    for text in ["¿Hay agua?", "EVEULL.", "NEV."] {
        assert!(
            output.contains(&format!(r#"<item type="gls" lang="es">{text}</item>"#)),
            "{output}"
        );
    }
    assert_eq!(output.matches("Machine translation (es) by Byteglot (model tiny)").count(), 2);
    assert_eq!(read("a.flextext", &output, "qaa", "es"), ["¿Yah auga?|¿Hay agua?"]);
    assert_eq!(shout("a.flextext", &output, "qaa", "es"), output);
}

#[test]
fn elan_gains_a_tier_for_each_speaker() {
    let eaf = include_str!("../samples/talk.eaf");
    let output = shout("a.eaf", eaf, "ref", "es");
    let drafts = read("a.eaf", &output, "ref", "es (machine translation)");
    assert_eq!(drafts, ["Yah auga|YAH AUGA", "Eveull|EVEULL", "Nev ay|NEV AY"]);
    assert_eq!(read("a.eaf", &output, "ref", "ft"), read("a.eaf", eaf, "ref", "ft"));
    assert!(output.contains(r#""lastUsedAnnotationId">15<"#));
    assert!(shout("a.eaf", &output, "ref", "es").contains("es (machine translation 2)@Ana"));
}

#[test]
fn a_translation_cannot_become_markup() {
    let hostile = "<script>a</script> &amp; *b* [c](d) \\v 9\n\n# e --> f";
    let files = [
        ("a.html", "<p>uno</p>"),
        ("a.md", "uno\n"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nuno\n"),
    ];
    for (name, text) in files {
        let output =
            translate_with(name, text.as_bytes(), &options("es", "en"), |_| hostile.into());
        assert_eq!(passages(name, &output), [hostile.replace("\n\n", " ")], "{name}");
    }
}

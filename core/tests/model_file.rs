//! Saving, loading and refusing model files.

use byteglot_core::{
    file::{Index, LoadError, Model, Precision},
    model::Shape,
    text::{Language, Spelling},
};

fn model(precision: Precision) -> Model {
    let language = |code| Language::learn(code, Spelling::default(), ["a b c"].into_iter());
    let mut model = Model::random(Shape::tiny(), vec![language("aa"), language("bb")], 2, 1);
    model.header.precision = precision;
    model
}

/// The file with its header edited, and the header's checksum made to match.
fn with_header(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let end = Index::read(bytes).unwrap().member_range(0).start;
    let json = std::str::from_utf8(&bytes[20..end]).unwrap();
    assert!(json.contains(from), "{from}");
    let json = json.replacen(from, to, 1).into_bytes();
    [
        &bytes[..12],
        &(json.len() as u32).to_le_bytes(),
        &crc32fast::hash(&json).to_le_bytes(),
        &json,
        &bytes[end..],
    ]
    .concat()
}

#[test]
fn full_precision_comes_back_unchanged() {
    let model = model(Precision::F32);
    assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap().members, model.members);
}

#[test]
fn int8_comes_back_within_half_a_step_and_saves_again_unchanged() {
    let model = model(Precision::Int8);
    let bytes = model.to_bytes();
    let loaded = Model::from_bytes(&bytes).unwrap();
    for (before, after) in model.members[1].matrices.iter().zip(&loaded.members[1].matrices) {
        let (before, after) = (before.to_f32(), after.to_f32());
        let step = before.iter().fold(0f32, |most, weight| most.max(weight.abs())) / 127.0;
        assert!(
            before
                .iter()
                .zip(&*after)
                .all(|(before, after)| (before - after).abs() <= 0.501 * step)
        );
    }
    assert!(loaded.to_bytes() == bytes);
}

#[test]
fn the_first_member_loads_before_the_rest_arrive() {
    let bytes = model(Precision::Int8).to_bytes();
    let mut length = 1;
    let index = loop {
        match Index::read(&bytes[..length]) {
            Err(LoadError::Truncated { needed, .. }) => length = needed as usize,
            index => break index.unwrap(),
        }
    };
    let first = index.read_member(0, &bytes[index.member_range(0)]).unwrap();
    assert_eq!(first, Model::from_bytes(&bytes).unwrap().members[0]);
}

#[test]
fn each_kind_of_bad_file_is_refused_by_name() {
    let good = model(Precision::Int8).to_bytes();
    let changed = |place: usize, byte: u8| [&good[..place], &[byte], &good[place + 1..]].concat();
    let huge = with_header(
        &with_header(
            &model(Precision::F32).to_bytes(),
            "\"encoder_layers\":1",
            "\"encoder_layers\":48",
        ),
        "\"width\":64,\"heads\":2,\"feed_forward\":128",
        "\"width\":4096,\"heads\":2,\"feed_forward\":16384",
    );
    let cases = [
        (Vec::new(), "is empty"),
        (b"\n<!DOCTYPE html><title>404</title>".to_vec(), "a web page"),
        (b"PK\x03\x04".to_vec(), "not a byteglot model"),
        (good[..10].to_vec(), "cut short"),
        (good[..200].to_vec(), "cut short"),
        (good[..good.len() - 1].to_vec(), "cut short"),
        ([&good[..], b"x"].concat(), "1 bytes follow its end"),
        (changed(8, 9), "format version 9"),
        (changed(15, 0xFF), "damaged"),
        (changed(40, b'#'), "header does not match"),
        (changed(good.len() - 1, !good[good.len() - 1]), "member 2 does not match"),
        (with_header(&good, "\"width\":64", "\"width\":99999999999"), "width is 99999999999"),
        (with_header(&good, "\"heads\":2", "\"heads\":0"), "heads is 0"),
        (with_header(&good, "\"permutation\":[", "\"permutation\":[1,"), "each byte value once"),
        (with_header(&good, "[\"aa\",\"bb\"]", "[\"aa\",\"zz\"]"), "\"zz\""),
        (huge, "the limit is"),
    ];
    for (bytes, expected) in cases {
        let message = Model::from_bytes(&bytes).map(|_| ()).unwrap_err().to_string();
        assert!(message.contains(expected), "{expected:?} is not in {message:?}");
        assert_eq!(Model::read(&bytes[..]).map(|_| ()).unwrap_err().to_string(), message);
    }
}

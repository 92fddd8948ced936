//! The guard alone, with nothing after it to repair the output.

use byteglot_core::text::{Guard, GuardState};
use byteglot_core::tokens::{END, MARKERS, VOCABULARY};

use crate::engines::{language, marked};

/// Greedy search for a model whose probabilities `wish` fills in.
fn write(guard: &Guard, mut wish: impl FnMut(&[u8], &mut [f32; VOCABULARY])) -> Vec<u8> {
    let (mut state, mut output) = (GuardState::default(), Vec::new());
    loop {
        let mut probabilities = [0.0; VOCABULARY];
        wish(&output, &mut probabilities);
        guard.constrain(&state, &output, &mut probabilities);
        let best =
            (0..VOCABULARY).max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b])).unwrap();
        assert!(probabilities[best] > 0.0);
        let Ok(byte) = u8::try_from(best) else { return output };
        guard.advance(&mut state, byte);
        output.push(byte);
    }
}

/// A model that wants to say `text`, and otherwise to end.
fn wanting(guard: &Guard, text: &str) -> Vec<u8> {
    let text = marked(text);
    write(guard, |output, probabilities| {
        probabilities[END as usize] = 0.1;
        if let Some(&next) = text.strip_prefix(output).and_then(<[u8]>::first) {
            probabilities[usize::from(next)] = 0.9;
        }
    })
}

fn guard(source: &str, to: &str) -> Guard {
    Guard::new(&marked(source), &language("es"), &language(to))
}

#[test]
fn random_wishes_give_valid_bounded_text_with_each_marker() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (guard, markers) in
        [(guard("a ① b ② c ①", "en"), marked("①①②")), (Guard::raw(9), Vec::new())]
    {
        for _ in 0..300 {
            let output = write(&guard, |_, probabilities| probabilities.fill_with(|| rng.f32()));
            let mut written: Vec<u8> =
                output.iter().copied().filter(|b| MARKERS.contains(b)).collect();
            written.sort_unstable();
            assert_eq!(written, markers);
            assert!(output.split(|b| MARKERS.contains(b)).all(|text| str::from_utf8(text).is_ok()));
            assert!(output.len() < guard.bound() + 24);
        }
    }
}

#[test]
fn a_marker_takes_the_place_of_the_end() {
    assert_eq!(wanting(&guard("son ① y ②", "en"), "are ② and ②"), marked("are ② and ①"));
}

#[test]
fn digits_are_forbidden_unless_they_are_tones() {
    assert_eq!(wanting(&guard("el agua", "en"), "zun1"), b"zun");
    assert_eq!(wanting(&guard("el agua", "qab"), "zun42 7"), b"zun42 ");
    for digit in ["a²", "a٣", "a३"] {
        let output = String::from_utf8(wanting(&guard("el agua", "en"), digit)).unwrap();
        assert!(!output.contains(char::is_numeric), "{output}");
    }
}

#[test]
fn loops_are_stopped_between_words() {
    let looping = "it is very, very, very, very, very, very, very";
    assert_eq!(wanting(&guard("es un niño muy pequeño", "en"), looping), b"it is very, very, ");
    assert_eq!(
        wanting(&guard("es muy, muy, muy pequeño", "en"), looping),
        b"it is very, very, very, "
    );
    assert_eq!(wanting(&guard("es un niño", "en"), "kakakakaka"), b"kakaka");
}

//! Pairs from JSON Lines, or from one JSON array of objects.

use serde_json::{Deserializer, Map, Value};

use super::records::Records;
use crate::{Error, error::Result, syntax::LineCounter};

pub(super) fn read(text: &str) -> Result<Records> {
    let text = text.trim_end();
    let array = text.trim_start().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let (mut rest, end) = array.map_or((text, text.len()), |inside| (inside, text.len() - 1));
    let (mut records, mut lines) = (Records::default(), LineCounter::new(text));
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        let line = lines.line_at(end - rest.len());
        let mut objects = Deserializer::from_str(rest).into_iter::<Map<String, Value>>();
        let Some(object) = objects.next() else { break };
        let object = object.map_err(|error| {
            // The library counts lines from the start of this object.
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            Error::malformed(format!("this is not a whole JSON object: {cause}")).at_line(line)
        })?;
        records.start(line);
        add(&mut records, "", object);
        rest = &rest[objects.byte_offset()..];
    }
    records.apply_language_columns();
    Ok(records)
}

fn add(records: &mut Records, path: &str, object: Map<String, Value>) {
    for (key, value) in object {
        // Hugging Face's corpora wrap the languages in `translation`.
        let name = if ["", "translation"].contains(&path) { key } else { format!("{path}.{key}") };
        match value {
            Value::String(text) => {
                let field = records.field(&name, None, None);
                records.add(field, text);
            }
            Value::Object(inner) => add(records, &name, inner),
            _ => {}
        }
    }
}

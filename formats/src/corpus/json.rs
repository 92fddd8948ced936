//! Pairs from JSON Lines, or from one JSON array. A record is an object, or a list of texts.

use serde_json::{Deserializer, Map, Value};

use super::records::Records;
use crate::{Error, ErrorKind, error::Result, syntax::LineCounter};

const WRAPPERS: [&str; 7] =
    ["data", "rows", "records", "items", "pairs", "sentences", "translations"];

pub(super) fn read(text: &str) -> Result<Records> {
    let array = array_of_records(text);
    let is_wrapped = text.trim_start().starts_with('{');
    let mut rest = array.unwrap_or(text);
    let (mut records, mut lines) = (Records::default(), LineCounter::new(text));
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        let line = lines.line_at(text.len() - rest.len());
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        let value = match values.next() {
            // What follows an array on its own would be lost without a word.
            Some(_)
                if array.is_some()
                    && rest.starts_with(']')
                    && (is_wrapped || rest.trim_end() == "]") =>
            {
                break;
            }
            Some(value) => value,
            None if array.is_none() => break,
            None => return Err(Error::malformed("the file ends inside an array").at_line(line)),
        };
        let value = value.map_err(|error| {
            // The library counts lines from the start of this object.
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            Error::malformed(format!("this is not a whole JSON object: {cause}")).at_line(line)
        })?;
        records.start(line);
        match value {
            Value::Object(object) => add(&mut records, "", object),
            Value::Array(texts) if texts.iter().any(Value::is_string) => {
                records.add_columns(texts.iter().map(|text| text.as_str().unwrap_or_default()))
            }
            // In a folder, a file of settings is passed over, but a damaged corpus is not.
            _ => {
                let kind =
                    if records.len() == 1 { ErrorKind::Unsupported } else { ErrorKind::Malformed };
                return Err(Error::new(kind, "this is no object or list of texts").at_line(line));
            }
        }
        rest = &rest[values.byte_offset()..];
    }
    records.apply_language_columns();
    Ok(records)
}

/// What follows the `[` of the array that holds the records. `None` for JSON Lines.
fn array_of_records(text: &str) -> Option<&str> {
    fn opened(text: &str) -> Option<&str> {
        let inside = text.trim_start().strip_prefix('[')?;
        inside.trim_start().starts_with(['{', '[', ']']).then_some(inside)
    }
    opened(text).or_else(|| {
        // Such as `{"name": "stories", "data": [...]}`.
        let wrapper: Map<String, Value> = serde_json::from_str(text).ok()?;
        let key =
            WRAPPERS.into_iter().find(|key| wrapper.get(*key).is_some_and(Value::is_array))?;
        let quoted = format!("\"{key}\"");
        text.match_indices(&quoted)
            .find_map(|(at, _)| opened(text[at + quoted.len()..].trim_start().strip_prefix(':')?))
    })
}

fn add(records: &mut Records, path: &str, mut object: Map<String, Value>) {
    // Hugging Face's corpora wrap the languages in `translation`. Its `id` is Indonesian.
    if let Some(Value::Object(languages)) =
        object.get_mut("translation").filter(|_| path.is_empty())
    {
        let mut languages = std::mem::take(languages);
        object.append(&mut languages);
    }
    for (key, value) in object {
        let name = if path.is_empty() { key } else { format!("{path}.{key}") };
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

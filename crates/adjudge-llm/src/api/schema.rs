//! A JSON Schema within the subset that each provider's structured output takes. The caller checks the reply in full.

use serde_json::{Map, Value, json};

use super::{items, text};

type Keywords = Map<String, Value>;

/// Cohere refuses these.
const BOUNDS: [&str; 10] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "uniqueItems",
];

/// Anthropic takes only these. Its SDK puts every other keyword into the description.
const ANTHROPIC_KEYWORDS: [&str; 14] = [
    "$defs",
    "$ref",
    "additionalProperties",
    "allOf",
    "anyOf",
    "const",
    "definitions",
    "description",
    "enum",
    "items",
    "properties",
    "required",
    "title",
    "type",
];
const ANTHROPIC_FORMATS: [&str; 10] =
    ["date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uri", "uuid"];

/// OpenAI's strict mode refuses these.
const NOT_STRICT: [&str; 7] = ["oneOf", "allOf", "not", "if", "dependentRequired", "dependentSchemas", "uniqueItems"];

pub(super) fn for_anthropic(schema: &Value) -> Value {
    edited(schema, |keywords| {
        if !keywords.contains_key("anyOf")
            && let Some(choices) = keywords.shift_remove("oneOf")
        {
            keywords.insert("anyOf".to_owned(), choices);
        }
        tell_in_words(keywords, |keyword, value| match keyword {
            "format" => !ANTHROPIC_FORMATS.contains(&text(value)),
            _ => !ANTHROPIC_KEYWORDS.contains(&keyword),
        });
        if is_object(keywords) {
            keywords.insert("additionalProperties".to_owned(), Value::Bool(false));
        }
    })
}

pub(super) fn for_cohere(schema: &Value) -> Value {
    edited(schema, |keywords| {
        keywords.shift_remove("additionalProperties");
        tell_in_words(keywords, |keyword, _| BOUNDS.contains(&keyword));
    })
}

/// With its name and mode. Strict mode is refused unless every object is closed and requires all its properties.
pub(super) fn for_openai(schema: &Value) -> Value {
    let mut strict = true;
    let schema = edited(schema, |keywords| {
        strict &= !NOT_STRICT.iter().any(|keyword| keywords.contains_key(*keyword));
        if is_object(keywords) {
            let properties = keywords.get("properties").and_then(Value::as_object).map_or(0, Map::len);
            strict &= keywords.get("additionalProperties") == Some(&Value::Bool(false))
                && keywords.get("required").map_or(0, |names| items(names).len()) == properties;
        }
    });
    Value::from_iter([("name", json!("reply")), ("strict", json!(strict)), ("schema", schema)])
}

fn is_object(keywords: &Keywords) -> bool {
    keywords.get("type").is_some_and(|kind| kind == "object" || items(kind).iter().any(|kind| kind == "object"))
}

/// Moves keywords into the description, where the model still reads them.
fn tell_in_words(keywords: &mut Keywords, is_refused: impl Fn(&str, &Value) -> bool) {
    let mut told = String::new();
    keywords.retain(|keyword, value| {
        let is_refused = is_refused(keyword, value);
        told.extend(is_refused.then(|| format!(" ({keyword}: {value})")));
        !is_refused
    });
    if !told.is_empty() {
        let description = keywords.get("description").map_or("", text).to_owned() + &told;
        keywords.insert("description".to_owned(), description.trim_start().into());
    }
}

fn edited(schema: &Value, mut edit: impl FnMut(&mut Keywords)) -> Value {
    let mut schema = schema.clone();
    visit(&mut schema, &mut edit);
    schema
}

/// Calls `edit` on a JSON Schema and on each schema within it.
fn visit(schema: &mut Value, edit: &mut impl FnMut(&mut Keywords)) {
    let Some(keywords) = schema.as_object_mut() else { return };
    edit(keywords);
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().for_each(|schema| visit(schema, edit));
            }
            ("anyOf" | "allOf" | "oneOf" | "prefixItems", Value::Array(listed)) => {
                listed.iter_mut().for_each(|schema| visit(schema, edit));
            }
            ("items", schema) => visit(schema, edit),
            _ => {}
        }
    }
}

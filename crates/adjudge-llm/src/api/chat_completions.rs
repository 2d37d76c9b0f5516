//! OpenAI's Chat Completions API, and the servers that copy it.

use serde_json::{Value, json};

use super::{Adapter, Ending, Outgoing, TOP_LOGPROBS, count, items, openai, schema, text, tool_call, without_unset};
use crate::{ChatMessage, Reply, Tokens, Tool, Vendor};

pub(crate) struct ChatCompletions;

impl Adapter for ChatCompletions {
    fn path(&self, _: &str) -> String {
        "chat/completions".to_owned()
    }

    fn write(&self, call: &Outgoing<'_>) -> Value {
        let Outgoing { request, params, .. } = call;
        let system_role = if call.vendor == Vendor::Cohere { "developer" } else { "system" };
        let system = request.system.iter().map(|text| json!({ "role": system_role, "content": text }));
        let is_openai = matches!(call.vendor, Vendor::Openai | Vendor::Azure);
        let max_tokens = if is_openai && !call.legacy_max_tokens { "max_completion_tokens" } else { "max_tokens" };
        let seed = if call.vendor == Vendor::Mistral { "random_seed" } else { "seed" };
        let sampling = |value| if is_openai { openai::sampling(params, value) } else { value };
        let format = |schema| match call.vendor {
            Vendor::Cohere => json!({ "type": "json_object", "schema": schema::for_cohere(schema) }),
            _ => Value::from_iter([("type", json!("json_schema")), ("json_schema", schema::for_openai(schema))]),
        };
        // `json!` would copy the messages and the schema at each level.
        without_unset(Value::from_iter([
            ("model", json!(call.model)),
            ("messages", system.chain(request.messages.iter().map(message)).collect()),
            ("tools", request.tools.iter().map(tool).collect()),
            ("response_format", request.schema.as_ref().map(format).into()),
            ("temperature", json!(sampling(params.temperature))),
            ("top_p", json!(sampling(params.top_p))),
            (max_tokens, json!(params.max_tokens)),
            ("stop", json!(params.stop_sequences)),
            (seed, json!(params.seed)),
            ("reasoning_effort", json!(params.reasoning_effort)),
            ("logprobs", json!(request.logprobs.then_some(true))),
            ("top_logprobs", json!(request.logprobs.then_some(TOP_LOGPROBS))),
        ]))
    }

    fn read(&self, body: &Value) -> Option<(Reply, Ending)> {
        let choice = body["choices"].get(0)?;
        let message = &choice["message"];
        let ending = match (text(&choice["finish_reason"]), text(&message["refusal"])) {
            ("length" | "max_tokens", _) => Ending::Truncated,
            ("model_length", _) => Ending::ContextFull,
            ("content_filter", _) => Ending::Refused("a content filter stopped the reply".to_owned()),
            (reason @ ("error" | "abort" | "insufficient_system_resource"), _) => Ending::Abandoned(reason.to_owned()),
            (_, "") => message.as_object().map(|_| Ending::Complete)?,
            (_, refusal) => Ending::Refused(refusal.to_owned()),
        };
        let call = |call: &Value| tool_call(&call["id"], &call["function"]["name"], &call["function"]["arguments"]);
        let reply = Reply {
            text: match &message["content"] {
                Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
                content => text(content).to_owned(),
            },
            tool_calls: items(&message["tool_calls"]).iter().map(call).collect(),
            raw: Some(message.clone()),
            logprobs: openai::logprobs(&choice["logprobs"]["content"]).collect(),
            tokens: tokens(&body["usage"]),
            ..Reply::default()
        };
        Some((reply, ending))
    }
}

/// Some servers count reasoning in the total alone, and bill it as output.
fn tokens(usage: &Value) -> Option<Tokens> {
    let stated = openai::tokens(&usage["prompt_tokens"], &usage["prompt_tokens_details"], &usage["completion_tokens"])?;
    Some(Tokens { output: stated.output.max(count(&usage["total_tokens"]).saturating_sub(stated.input)), ..stated })
}

fn message(message: &ChatMessage) -> Value {
    match message {
        // Only a turn that calls tools may come back without content.
        ChatMessage::Assistant { raw: Some(raw), .. }
            if !raw["content"].is_null() || !items(&raw["tool_calls"]).is_empty() =>
        {
            raw.clone()
        }
        ChatMessage::Tool { call, text, .. } => json!({ "role": "tool", "tool_call_id": call.id, "content": text }),
        plain => json!({ "role": plain.role(), "content": plain.text() }),
    }
}

fn tool(tool: &Tool) -> Value {
    json!({ "type": "function", "function": tool })
}

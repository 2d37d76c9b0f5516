//! The thing under test, as far as one reply.

use std::sync::Arc;

use adjudge_core::{Fault, FaultKind, FunctionCall, Message, MessageToolCall, Role, Run, Transcript};
use adjudge_llm::{ChatRequest, Draw, Model, Reply, Tokens};
use adjudge_suite::spec::{Protocol, ProviderType};
use adjudge_suite::{Suite, Target, Test};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::command::Shell;
use super::http::HttpAgent;
use super::mcp::McpAgent;
use crate::{Models, ModelsError};

/// The length of the reply that a dry run supposes, for the judges to read.
const TYPICAL_REPLY_BYTES: usize = 800;

pub(super) enum Agent {
    Model(Arc<Model>),
    Http(Box<HttpAgent>),
    Mcp(Box<McpAgent>),
    Shell(Shell),
}

pub(super) struct Question<'a> {
    pub(super) test: &'a Test,
    pub(super) vars: &'a Map<String, Value>,
    /// The conversation so far, for a model.
    pub(super) request: &'a ChatRequest,
    /// The same in OpenAI chat shape.
    pub(super) messages: &'a [Message],
    pub(super) draw: Draw,
}

pub(super) struct Answer {
    pub(super) reply: Reply,
    /// What the user's own agent told of its work, such as its `messages` and `context`.
    pub(super) told: Run,
}

impl Agent {
    pub(super) fn new(id: &str, suite: &Suite, models: &Models) -> Result<Self, ModelsError> {
        let file = &suite.file;
        let Some(model) = file.models.iter().find(|model| model.id == id) else {
            return Ok(Self::Shell(Shell::new(suite, models.outside())));
        };
        let provider = file.providers.get(&model.provider).ok_or_else(|| ModelsError::NoProvider(id.to_owned()))?;
        Ok(match (provider.type_or_name(&model.provider), provider.protocol) {
            (Some(ProviderType::Http), _) | (Some(ProviderType::Mcp), Some(Protocol::Plain)) => {
                Self::Http(Box::new(HttpAgent::new(model, provider, file, models)?))
            }
            (Some(ProviderType::Mcp), _) => Self::Mcp(Box::new(McpAgent::new(model, provider, suite, models))),
            _ => Self::Model(models.under_test(model)?),
        })
    }

    pub(super) async fn answer(&self, question: &Question<'_>) -> Result<Answer, Fault> {
        let mut reply = match self {
            Self::Model(model) => {
                let whole = |reply: &Reply| Ok(reply.clone());
                let reply = model.ask(question.request, question.draw, &Transcript::default(), whole).await?;
                return Ok(Answer { reply, told: Run::default() });
            }
            // Boxed, so that each waiting test does not carry room for the largest of them.
            Self::Http(agent) => Box::pin(agent.reply(question)).await?,
            Self::Mcp(agent) => Box::pin(agent.reply(question)).await?,
            Self::Shell(shell) => match &question.test.target {
                Target::Command(command) => Box::pin(shell.reply(command, question)).await?,
                Target::Prompt(_) => unreachable!("a prompt is sent to listed models only"),
            },
        };
        let told = Run::deserialize(reply.raw.take().unwrap_or_else(|| json!({})));
        let damaged = |error| Fault::new(FaultKind::NotRecorded, format!("the kept reply cannot be read: {error}"));
        Ok(Answer { reply, told: told.map_err(damaged)? })
    }

    /// What a dry run goes on with: one round of the expected calls, and then a reply of the usual length.
    pub(super) fn suppose(&self, question: &Question<'_>) -> Answer {
        let Question { test, messages, draw, .. } = question;
        let is_first_round =
            matches!(self, Self::Model(_)) && messages.iter().all(|message| message.role != Role::Tool);
        let call = |name: &String| MessageToolCall {
            id: None,
            function: FunctionCall { name: name.clone(), arguments: "{}".to_owned() },
        };
        let tool_calls: Vec<_> = test.expected_tools.iter().filter(|_| is_first_round).map(call).collect();
        let text = format!("{:.<TYPICAL_REPLY_BYTES$}", if tool_calls.is_empty() { draw.ordinal } else { 0 });
        let context = if matches!(self, Self::Model(_)) { Value::Null } else { text.as_str().into() };
        let reply = Reply { text, tool_calls, cost_usd: Some(0.0), ..Reply::default() };
        Answer { reply, told: Run { context, ..Run::default() } }
    }
}

/// An answer of the user's own agent, in the form in which replies are kept.
pub(super) fn kept_form(told: Run, tool_calls: Vec<MessageToolCall>, measured_ms: u64) -> Reply {
    let tokens = told.input_tokens.or(told.output_tokens).map(|_| Tokens {
        input: told.input_tokens.unwrap_or_default(),
        output: told.output_tokens.unwrap_or_default(),
        ..Tokens::default()
    });
    let mut raw = json!(told);
    raw.as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|name, value| !value.is_null() && name != "output"));
    Reply {
        latency_ms: told.latency_ms.map_or(measured_ms, |latency| latency.round() as u64),
        cost_usd: told.cost_usd,
        text: told.output.unwrap_or_default(),
        tool_calls,
        tokens,
        raw: Some(raw),
        ..Reply::default()
    }
}

/// A call in OpenAI's shape, or as `{ name, arguments }`.
pub(super) fn tool_call(call: &Value, position: usize) -> Option<MessageToolCall> {
    let function = call.get("function").unwrap_or(call);
    let arguments = ["arguments", "args", "input"].into_iter().find_map(|key| function.get(key));
    let arguments = arguments.filter(|arguments| !arguments.is_null());
    Some(MessageToolCall {
        id: Some(call["id"].as_str().map_or_else(|| format!("call_{position}"), str::to_owned)),
        function: FunctionCall {
            name: function["name"].as_str()?.to_owned(),
            arguments: arguments.map_or("{}".into(), adjudge_core::text::value_text).into_owned(),
        },
    })
}

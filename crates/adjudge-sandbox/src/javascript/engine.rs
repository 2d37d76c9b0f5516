//! One loaded copy of the user's file in QuickJS.

use std::rc::Rc;

use adjudge_core::{Fault, FaultKind};
use rquickjs::convert::List;
use rquickjs::loader::{BuiltinLoader, ImportAttributes, Resolver};
use rquickjs::promise::MaybePromise;
use rquickjs::{Context, Ctx, Exception, FromJs, Function, Module, Object, Runtime, Value};

use super::source::{MODULE, PLAIN_FUNCTION, Source};
use super::{Channel, function_name};
use crate::Entry;

const MAX_MEMORY_BYTES: usize = 512 << 20;
const MAX_STACK_BYTES: usize = 4 << 20;
const MAX_MESSAGE_BYTES: usize = 16_000;
const PRELUDE: &str = include_str!("prelude.js");
const PACKAGE: &str = "const { tools, ToolNotAllowed, ToolTimeout, ToolCallError } = globalThis;
export { tools, ToolNotAllowed, ToolTimeout, ToolCallError };";
/// What code written for Node or a browser reaches for.
const ABSENT: [&str; 7] = ["require", "module", "exports", "process", "fetch", "Buffer", "setTimeout"];

pub(super) struct Engine<'js, 'a> {
    ctx: Ctx<'js>,
    prelude: Object<'js>,
    source: &'a Source,
    channel: &'a Channel,
    entry: Entry,
}

struct OnlyOurPackage;

impl Resolver for OnlyOurPackage {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        _: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> rquickjs::Result<String> {
        if name == "adjudge" {
            return Ok(name.to_owned());
        }
        let message = format!("cannot import `{name}`: only `adjudge` can be imported; bundle the rest into this file");
        Err(Exception::throw_message(ctx, &message))
    }
}

/// Loads the file, and gives `work` a function that calls it with JSON and returns JSON.
pub(super) fn with_loaded<T>(
    source: &Source,
    entry: Entry,
    channel: &Rc<Channel>,
    work: impl FnOnce(&dyn Fn(&str) -> Result<String, Fault>) -> T,
) -> Result<T, Fault> {
    let broken = |error: rquickjs::Error| Fault::new(FaultKind::Crashed, format!("cannot start JavaScript: {error}"));
    let runtime = Runtime::new().map_err(broken)?;
    runtime.set_memory_limit(MAX_MEMORY_BYTES);
    runtime.set_max_stack_size(MAX_STACK_BYTES);
    runtime.set_loader(OnlyOurPackage, BuiltinLoader::default().with_module("adjudge", PACKAGE));
    Context::full(&runtime).map_err(broken)?.with(|ctx| {
        let prelude = prelude(&ctx, channel).map_err(broken)?;
        let engine = Engine { ctx, prelude, source, channel, entry };
        let function = engine.load().map_err(|error| engine.fault(error))?;
        Ok(work(&|input| engine.call(&function, input)))
    })
}

fn prelude<'js>(ctx: &Ctx<'js>, channel: &Rc<Channel>) -> rquickjs::Result<Object<'js>> {
    let (printer, sender) = (Rc::clone(channel), Rc::clone(channel));
    let print = Function::new(ctx.clone(), move |text: String| printer.print(text.as_bytes()))?;
    let send = Function::new(ctx.clone(), move |name: String, arguments: String| sender.ask(&name, &arguments))?;
    ctx.eval::<Function<'_>, _>(PRELUDE)?.call((print, send))
}

impl<'js> Engine<'js, '_> {
    fn load(&self) -> rquickjs::Result<Function<'js>> {
        let (module, loading) = Module::declare(self.ctx.clone(), MODULE, self.source.code.as_str())?.eval()?;
        self.settle::<()>(MaybePromise::from_value(loading.into_value()))?;
        let name = function_name(self.entry);
        let plain = module.get::<_, Function<'_>>(PLAIN_FUNCTION)?.call(())?;
        let candidates: [Value<'js>; 3] = [module.get(name)?, module.get("default")?, plain];
        candidates.into_iter().find_map(Value::into_function).ok_or_else(|| {
            let message = format!("it has no function named `{name}`, and its default export is no function");
            Exception::throw_message(&self.ctx, &message)
        })
    }

    fn call(&self, function: &Function<'js>, input: &str) -> Result<String, Fault> {
        let called =
            self.method("call").and_then(|call| call.call((function.clone(), input, self.entry == Entry::Tool)));
        let returned = called.and_then(|value| self.settle(value)).map_err(|error| self.fault(error));
        self.method("end").and_then(|end| end.call::<_, ()>(())).map_err(|error| self.fault(error))?;
        // What the run left queued must not print into the next.
        self.run_jobs();
        returned
    }

    fn method(&self, name: &str) -> rquickjs::Result<Function<'js>> {
        self.prelude.get(name)
    }

    fn run_jobs(&self) {
        while self.ctx.drain_jobs().is_err() {
            self.ctx.catch();
        }
    }

    fn settle<T: FromJs<'js>>(&self, value: MaybePromise<'js>) -> rquickjs::Result<T> {
        loop {
            self.run_jobs();
            if let Some(settled) = value.result() {
                return settled;
            }
            if !self.method("isWaiting")?.call::<_, bool>(())? {
                return Err(Exception::throw_message(&self.ctx, "the code awaits a promise that nothing can settle"));
            }
            self.method("deliver")?.call::<_, ()>((self.channel.read(),))?;
        }
    }

    fn fault(&self, error: rquickjs::Error) -> Fault {
        if !error.is_exception() {
            return Fault::new(FaultKind::Code, error.to_string());
        }
        let thrown = self.ctx.catch();
        // With no memory left for an error, QuickJS throws null.
        let is_null = thrown.is_null();
        let described = self.method("describe").and_then(|describe| describe.call((thrown,)));
        let described: Option<List<(bool, String, String)>> = described.ok().filter(|_| !is_null);
        match described.filter(|List((_, cause, _))| cause != "InternalError: out of memory") {
            None => {
                Fault::new(FaultKind::Limit, format!("the code ran out of memory ({} MiB)", MAX_MEMORY_BYTES >> 20))
            }
            Some(List((true, what, _))) => {
                Fault::new(FaultKind::InvalidValue, format!("the code returned {what}, which is not a JSON value"))
            }
            Some(List((false, mut cause, stack))) => {
                cause.truncate(cause.floor_char_boundary(MAX_MESSAGE_BYTES));
                if ABSENT.iter().any(|name| cause == format!("ReferenceError: {name} is not defined")) {
                    cause += "; this is not Node: there are no packages, files, timers or network, only `tools`";
                }
                Fault::new(FaultKind::Code, cause + &self.source.own_frames(&stack))
            }
        }
    }
}

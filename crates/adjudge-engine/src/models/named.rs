//! The models that code names in its calls, which the suite need not list.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use adjudge_evaluators::tools::{ModelFinder, kiln_model};
use adjudge_llm::Model;
use adjudge_suite::spec::{self, Params, SuiteFile};
use serde_json::json;

use crate::Models;

pub(crate) struct NamedModels(Mutex<Known>);

/// Both grow as code names what the suite lacks.
struct Known {
    file: SuiteFile,
    models: Models,
}

impl NamedModels {
    pub(crate) fn new(file: &SuiteFile, models: &Models) -> Self {
        let (providers, listed, defaults) = (file.providers.clone(), file.models.clone(), file.defaults.clone());
        let file = SuiteFile { providers, models: listed, defaults, ..SuiteFile::default() };
        Self(Mutex::new(Known { file, models: models.clone() }))
    }
}

impl ModelFinder for NamedModels {
    fn find(&self, model: Option<&str>, provider: Option<&str>) -> Result<Arc<Model>, String> {
        let Known { file, models } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let judge_id = file.defaults.judge_model.as_ref().or(file
            .models
            .iter()
            .find(|model| file.is_chat_model(model))
            .map(|model| &model.id));
        let judge = file.models.iter().find(|model| Some(&model.id) == judge_id).cloned();
        let no_judge = "the suite has no `models`; add one, or pass `model` and `provider`";
        let name = model.or(judge.as_ref().map(|judge| judge.id.as_str())).ok_or(no_judge)?;
        if let Some(model) = models.get(name) {
            return Ok(model);
        }
        let listed = file.models.iter().find(|model| model.model == name).or(judge.as_ref());
        let asked = provider.or(listed.map(|model| model.provider.as_str())).ok_or(no_judge)?.to_owned();
        let provider = declared(&asked, file)?;
        let of_kiln = kiln_model(name, &asked).or_else(|| kiln_model(name, &type_name(&provider, file)?));
        let (name, effort) = of_kiln.map_or((name, None), |model| (model.name, model.reasoning_effort));
        let is_same = |model: &&spec::Model| {
            model.provider == provider
                && model.model == name
                && effort.is_none_or(|effort| model.params.reasoning_effort.as_deref() == Some(effort))
        };
        let wanted = file.models.iter().find(is_same).cloned().unwrap_or_else(|| spec::Model {
            id: [&provider, name].into_iter().chain(effort).collect::<Vec<_>>().join("/"),
            provider,
            model: name.to_owned(),
            params: Params { reasoning_effort: effort.map(str::to_owned), ..Params::default() },
            price: None,
        });
        models.get(&wanted.id).map_or_else(|| models.add(&wanted, file).map_err(|error| error.to_string()), Ok)
    }
}

/// The suite's provider of this name, or else its first of this type, or else the vendor's own service.
fn declared(asked: &str, file: &mut SuiteFile) -> Result<String, String> {
    let of_kiln = HashMap::from([("gemini_api", "gemini"), ("azure_openai", "azure")]);
    let kind = of_kiln.get(asked).copied().unwrap_or(asked);
    let by_name = [asked, kind].into_iter().find(|name| file.providers.contains_key(*name));
    let by_type = || file.providers.keys().find(|name| type_name(name, file).as_deref() == Some(kind));
    if let Some(name) = by_name.or_else(|| by_type().map(String::as_str)) {
        return Ok(name.to_owned());
    }
    if spec::Provider::default().type_or_name(kind).is_none() {
        return Err(format!(
            "the suite has no provider `{asked}`; add it under `providers`, with `type` and `baseUrl`"
        ));
    }
    file.providers.insert(kind.to_owned(), spec::Provider::default());
    Ok(kind.to_owned())
}

fn type_name(provider: &str, file: &SuiteFile) -> Option<String> {
    json!(file.providers.get(provider)?.type_or_name(provider)?).as_str().map(str::to_owned)
}

//! A template such as `Is {{ output }} polite?`. Values are written into it and never read as template text.

use std::sync::Arc;

use minijinja::Environment;
use minijinja::machinery::{Token, get_compiled_template, tokenize};

use super::{ENVIRONMENT, SyntaxError, check_filters, checked_paths, fault, fields, growth, limits};
use crate::{Fault, Run};

const NAME: &str = "template";

#[derive(Clone)]
pub struct Template {
    source: Arc<str>,
    /// None for text without tags, as most criteria are. Compiled, each would take kilobytes.
    environment: Option<Arc<Environment<'static>>>,
    paths: Arc<[String]>,
    nullable: Arc<[&'static str]>,
}

impl Template {
    pub fn new(source: &str) -> Result<Self, SyntaxError> {
        if !source.contains('{') {
            return Ok(Self {
                source: source.into(),
                environment: None,
                paths: Arc::default(),
                nullable: Arc::default(),
            });
        }
        limits::check_chains(source, false)?;
        let mut environment = ENVIRONMENT.clone();
        environment.add_template_owned(NAME, growth::with_guarded_assignments(source))?;
        check_filters(&get_compiled_template(&environment.get_template(NAME)?).instructions)?;
        let paths = checked_paths(environment.get_template(NAME)?.undeclared_variables(true))?;
        Ok(Self {
            source: source.into(),
            environment: Some(Arc::new(environment)),
            paths: paths.into(),
            nullable: tested_fields(source),
        })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Whether it reads this field of a run.
    pub fn reads(&self, field: &str) -> bool {
        self.paths.iter().any(|path| path.split('.').next() == Some(field))
    }

    pub fn render(&self, run: &Arc<Run>) -> Result<String, Fault> {
        let Some(environment) = &self.environment else {
            // Jinja drops one line break at the end.
            let text = self.source.strip_suffix('\n').unwrap_or(&self.source);
            return Ok(text.strip_suffix('\r').unwrap_or(text).to_owned());
        };
        let root = fields::root(run, &self.nullable);
        let fault = |error, source| fault(&error, source, &self.paths, &root);
        let template = environment.get_template(NAME).map_err(|error| fault(error, self.source()))?;
        template.render(root.clone()).map_err(|error| fault(error, template.source()))
    }
}

/// The fields named in a condition. The template expects that these may be absent, so they read as null.
fn tested_fields(source: &str) -> Arc<[&'static str]> {
    let tokens: Vec<Token<'_>> =
        tokenize(source, false, ENVIRONMENT.syntax().clone()).map_while(Result::ok).map(|(token, _)| token).collect();
    let mut in_condition = false;
    let mut tested = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match (token, tokens.get(index + 1), tokens.get(index + 2)) {
            (Token::Ident("if" | "elif"), ..) => in_condition = true,
            (Token::BlockEnd | Token::VariableEnd, ..) => in_condition = false,
            (Token::Ident(_), Some(Token::Ident("is")), Some(Token::Ident("defined" | "undefined"))) => {}
            (Token::Ident(name), next, _) if in_condition || matches!(next, Some(Token::Ident("or"))) => {
                tested.extend(Run::FIELDS.into_iter().filter(|field| field == name));
            }
            _ => {}
        }
    }
    tested.into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn render(source: &str) -> Result<String, Fault> {
        let run = json!({"output": "{{ 7*7 }} {# <b>", "metadata": {"order": {"id": 5}, "empty": null}});
        Template::new(source).unwrap().render(&Arc::new(serde_json::from_value(run).unwrap()))
    }

    #[test]
    fn values_are_written_as_they_are() {
        assert_eq!(render("{{ output }} {{ metadata.order }}").unwrap(), r#"{{ 7*7 }} {# <b> {"id":5}"#);
        assert_eq!(render("{{ output | tojson }}").unwrap(), r#""{{ 7*7 }} {# <b>""#);
    }

    #[test]
    fn text_without_tags_reads_as_it_would_with_one() {
        for text in ["", " a }} #} %} ", "a\n", "a\n\n", "a\r\nb\r\n", "a\r", "a\n\r", "\n\t# a \n "] {
            assert_eq!(render(text).unwrap(), render(&format!("{{{{ '' }}}}{text}")).unwrap(), "{text:?}");
        }
    }

    #[test]
    fn a_field_that_the_run_lacks_is_a_fault_unless_tested() {
        for source in [
            "{{ reference }}",
            "{{ reference | tojson }}",
            "{{ reference | upper }}",
            "{% for x in reference %}{% endfor %}",
        ] {
            assert!(render(source).expect_err(source).message.contains("`reference`"), "{source}");
        }
        assert!(render("{{ metadata.empty }}").unwrap_err().message.contains("`metadata.empty`"));
        assert_eq!(render("{% if reference %}{{ reference }}{% else %}none{% endif %}").unwrap(), "none");
        assert_eq!(render("{% if reference is defined %}{{ reference }}{% endif %}.").unwrap(), ".");
    }
}

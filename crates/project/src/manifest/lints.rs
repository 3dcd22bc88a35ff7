//! The key `lints`.

use std::fmt;

use base::{Rule, Severity};
use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};

/// How a lint is shown. `check` fails on an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "LintLevel"))]
#[serde(rename_all = "lowercase")]
enum Level {
    Off,
    Hint,
    #[serde(alias = "info")]
    Information,
    #[serde(alias = "warn")]
    Warning,
    Error,
}

impl Level {
    /// `None` for a rule that is off.
    fn severity(self) -> Option<Severity> {
        match self {
            Level::Off => None,
            Level::Hint => Some(Severity::Hint),
            Level::Information => Some(Severity::Information),
            Level::Warning => Some(Severity::Warning),
            Level::Error => Some(Severity::Error),
        }
    }
}

/// The rules whose level is set, each with its severity, or `None` if it is off.
#[derive(Debug, Default)]
pub struct Lints(pub Vec<(Rule, Option<Severity>)>);

impl<'de> Deserialize<'de> for Lints {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Lints, D::Error> {
        deserializer.deserialize_map(Lints::default())
    }
}

impl<'de> Visitor<'de> for Lints {
    type Value = Lints;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object such as { \"unused\": \"off\" }")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Lints, A::Error> {
        while let Some(name) = map.next_key::<String>()? {
            match Rule::from_name(&name) {
                Some(rule) => self.0.extend(
                    map.next_value::<Option<Level>>()?.map(|level| (rule, level.severity())),
                ),
                // Ignoring the value is what gets the key reported as unknown.
                None => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
impl schemars::JsonSchema for Lints {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Lints".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let properties = Rule::ALL.map(|rule| {
            let mut level = generator.subschema_for::<Level>();
            level.insert("description".to_owned(), rule.summary().into());
            (rule.name().to_owned(), level.to_value())
        });
        schemars::json_schema!({ "type": "object", "properties": serde_json::Map::from_iter(properties) })
    }
}

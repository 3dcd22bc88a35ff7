//! Changes to `opencl.json` that keep its comments and its layout.

pub use jsonc_parser::cst::CstObject;
use jsonc_parser::cst::{CstInputValue, CstRootNode};

use super::{Configuration, Manifest, json::SYNTAX};

/// The text after `change` has worked on the file's root object. The text may be empty. `None` if it
/// is not valid, or `change` gives up.
pub fn apply(text: &str, change: impl FnOnce(&CstObject) -> Option<()>) -> Option<String> {
    let root = CstRootNode::parse(text, &SYNTAX).ok()?;
    change(&root.object_value_or_create()?)?;
    Some(root.to_string())
}

/// What is added to a configuration.
#[derive(Default)]
pub struct Addition {
    pub options: Vec<String>,
    pub prelude: Vec<String>,
    pub target: Option<String>,
}

impl Addition {
    pub fn option(item: &str) -> Addition {
        Addition { options: vec![item.to_owned()], ..Addition::default() }
    }
}

/// Adds a configuration for one file, with the addition after all that `base` has, which the file is built with so
/// far. It goes before that one, as the first that matches a file is used.
pub fn add_for_file(
    manifest: Option<&Manifest>,
    base: Option<usize>,
    file: &str,
    addition: &Addition,
) -> Option<String> {
    let configurations = manifest.map_or(&[][..], |it| &it.contents.configurations);
    // A recorded one changes with each recording, so it is extended and not copied.
    let recorded = base.filter(|it| manifest.is_some_and(|manifest| manifest.is_recorded(*it)));
    let Configuration { mut options, mut prelude, extends, target, infer, .. } = match recorded {
        Some(index) => Configuration {
            extends: Some(configurations[index].name.clone()),
            ..Configuration::default()
        },
        None => base.map(|it| configurations[it].clone()).unwrap_or_default(),
    };
    options.extend(addition.options.iter().cloned());
    prelude.extend(addition.prelude.iter().cloned());
    let is_free = |name: &String| configurations.iter().all(|it| it.name != *name);
    let name = [file.to_owned()]
        .into_iter()
        .chain((2..).map(|it| format!("{file} {it}")))
        .find(is_free)?;
    let pattern = if file.starts_with('!') { format!("./{file}") } else { file.to_owned() };
    let mut fields = vec![("name", name.into()), ("files", vec![pattern].into())];
    fields.extend((!options.is_empty()).then(|| ("options", options.into())));
    fields.extend(extends.map(|it| ("extends", it.into())));
    fields.extend((!prelude.is_empty()).then(|| ("prelude", prelude.into())));
    fields.extend(addition.target.clone().or(target).map(|it| ("target", it.into())));
    fields.extend(infer.map(|it| ("infer", it.into())));
    let new = CstInputValue::Object(
        fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
    );
    apply(manifest.map_or("", |it| it.file.text()), |root| {
        let all = root.array_value_or_create("configurations")?;
        all.insert(if recorded.is_some() { 0 } else { base.unwrap_or(all.elements().len()) }, new);
        Some(())
    })
}

/// Adds to a configuration, or to a new one for the files that have none.
pub fn add(text: &str, configuration: Option<usize>, addition: &Addition) -> Option<String> {
    apply(text, |root| {
        let all = root.array_value_or_create("configurations")?;
        let configuration = match configuration {
            Some(index) => all.elements().get(index)?.as_object()?,
            None => {
                let is_first = all.elements().is_empty();
                let name = is_first.then(|| ("name".to_owned(), "default".into()));
                all.append(CstInputValue::Object(Vec::from_iter(name))).as_object()?
            }
        };
        for (key, items) in [("options", &addition.options), ("prelude", &addition.prelude)] {
            for item in items {
                configuration.array_value_or_create(key)?.append(item.as_str().into());
            }
        }
        match (&addition.target, configuration.get("target")) {
            (Some(target), Some(old)) => old.set_value(target.as_str().into()),
            (Some(target), None) => _ = configuration.append("target", target.as_str().into()),
            (None, _) => {}
        }
        Some(())
    })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    fn add_option(text: &str, configuration: Option<usize>, item: &str) -> Option<String> {
        add(text, configuration, &Addition::option(item))
    }

    #[test]
    fn comments_and_line_endings_are_kept() {
        let text = "{\r\n  // mine\r\n  \"configurations\": [\r\n    { \"options\": [\"-DA\"] }, // one\r\n  ],\r\n}";
        assert_eq!(
            add_option(text, Some(0), "-DB").unwrap(),
            text.replace("\"-DA\"", "\"-DA\", \"-DB\"")
        );
    }

    #[test]
    fn a_new_file_is_complete() {
        expect![[r#"
            {
              "configurations": [
                {
                  "name": "default",
                  "options": ["-DB"]
                }
              ]
            }
        "#]]
        .assert_eq(&add_option("", None, "-DB").unwrap());
    }

    #[test]
    fn a_broken_file_is_left_alone() {
        assert_eq!(add_option("{ \"configurations\": ", None, "-DB"), None);
        assert_eq!(add_option("{ \"configurations\": 3 }", None, "-DB"), None);
    }
}

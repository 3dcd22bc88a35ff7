//! Changes to the entries of `runs`.

use jsonc_parser::cst::CstInputValue;
use serde_json::{Map, Value, json};

use crate::manifest::edit;

/// The text with one more run, whose keys and arguments have a line each.
pub fn add_run(text: &str, run: &Map<String, Value>) -> Option<String> {
    let lines = |fields: &Map<String, Value>, value: &dyn Fn(&Value) -> CstInputValue| {
        CstInputValue::Object(fields.iter().map(|(key, it)| (key.clone(), value(it))).collect())
    };
    edit::apply(text, |root| {
        let value =
            |field: &Value| field.as_object().map_or(inline(field), |it| lines(it, &inline));
        root.array_value_or_create("runs")?.append(lines(run, &value));
        Some(())
    })
}

/// The text with a run's local size replaced, and with `-DNAME=VALUE` options that replace those of
/// the same names. A local size that is written over the defines stays.
pub fn keep_setup(
    text: &str,
    index: usize,
    local: Option<&[u64]>,
    defines: &[String],
) -> Option<String> {
    edit::apply(text, |root| {
        let run = root.array_value("runs")?.elements().get(index)?.as_object()?;
        let has_tuned_local = run.object_value("tune").is_some_and(|it| it.get("local").is_some());
        let items = run.array_value("local").map(|it| it.elements()).unwrap_or_default();
        let follows_defines =
            !has_tuned_local && items.iter().any(|it| it.as_string_lit().is_some());
        match (run.get("local"), local.map(|it| inline(&json!(it)))) {
            _ if follows_defines => {}
            (Some(old), Some(new)) => old.set_value(new),
            (Some(old), None) => old.remove(),
            (None, Some(new)) => {
                let before = run.get("global").or_else(|| run.get("extends"))?;
                _ = run.insert(before.property_index() + 1, "local", new)
            }
            (None, None) => {}
        }
        for define in defines {
            let options = run.array_value_or_create("options")?;
            let head = |option: &str| option.split('=').next().map(str::to_owned);
            // An item that holds several options stays, and the later one wins.
            let mentions = |it: &String| head(define).is_some_and(|head| it.contains(&head[2..]));
            let items = options.elements().into_iter().filter_map(|it| it.as_string_lit());
            let last = items
                .filter_map(|it| Some((it.decoded_value().ok().filter(mentions)?, it)))
                .next_back();
            match last.filter(|(old, _)| head(old) == head(define) && !old.contains(" -")) {
                Some((_, old)) => _ = old.replace_with(define.as_str().into()),
                None => _ = options.append(define.as_str().into()),
            }
        }
        Some(())
    })
}

/// The text with these values in a run's `tune.defines`.
pub fn set_tuned_defines(text: &str, index: usize, defines: &Map<String, Value>) -> Option<String> {
    edit::apply(text, |root| {
        let run = root.array_value("runs")?.elements().get(index)?.as_object()?;
        let all = run.object_value_or_create("tune")?.object_value_or_create("defines")?;
        for (name, values) in defines {
            match all.get(name) {
                Some(old) => old.set_value(inline(values)),
                None => _ = all.append(name, inline(values)),
            }
        }
        Some(())
    })
}

/// The library would give every key a line, but it copies a number's text as it is.
fn inline(value: &Value) -> CstInputValue {
    fn text(value: &Value) -> String {
        match value {
            Value::Array(items) => {
                format!("[{}]", items.iter().map(text).collect::<Vec<_>>().join(", "))
            }
            Value::Object(fields) if !fields.is_empty() => {
                let fields = fields.iter().map(|(key, it)| format!("{}: {}", json!(key), text(it)));
                format!("{{ {} }}", fields.collect::<Vec<_>>().join(", "))
            }
            _ => value.to_string(),
        }
    }
    CstInputValue::Number(text(value))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    #[test]
    fn a_run_is_added_after_the_users_text() {
        let run = json!({ "name": "k", "global": [8, 8], "args": { "a": { "count": 4 }, "n": 1 } });
        let text = "{\n  // mine\n  \"configurations\": [],\n}\n";
        expect![[r#"
            {
              // mine
              "configurations": [],
              "runs": [
                {
                  "name": "k",
                  "global": [8, 8],
                  "args": {
                    "a": { "count": 4 },
                    "n": 1
                  }
                }
              ],
            }
        "#]]
        .assert_eq(&add_run(text, run.as_object().unwrap()).unwrap());
    }

    #[test]
    fn a_setup_replaces_only_what_it_sets() {
        let text = |options: &str, local: &str| {
            let run = format!("\"options\": [{options}], // why\n      \"global\": [64],{local}");
            format!("{{\n  \"runs\": [\n    {{\n      {run}\n      \"args\": {{}}\n    }}\n  ]\n}}")
        };
        let defines = ["-DA=2", "-DB=2"].map(str::to_owned);
        let before = text(r#""-DA=1", "-DB=1 -DC=1""#, "");
        let options = r#""-DA=2", "-DB=1 -DC=1", "-DB=2""#;
        let kept = keep_setup(&before, 0, Some(&[16]), &defines).unwrap();
        assert_eq!(kept, text(options, "\n      \"local\": [16],"));
        assert_eq!(keep_setup(&kept, 0, None, &defines).unwrap(), text(options, ""));
    }
}

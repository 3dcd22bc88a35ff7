//! Splits the items of a list of build options into words.
//!
//! `["-DA -DB", "-I", "my inc"]` is three options: an item may hold several, and an option's value may be the next
//! item.

use super::{Flag, flag_with_value};

/// Gives the words, and a message for each item that could not be read to its end.
pub(crate) fn split(items: &[String]) -> (Vec<String>, Vec<String>) {
    let mut words = Vec::new();
    let unclosed = items
        .iter()
        .filter(|item| base::words::split_into(&mut words, item, has_open_value).is_none());
    let errors = unclosed
        .map(|item| format!("The build option {item} has an unclosed quote: close it."))
        .collect();
    (words, errors)
}

/// Whether `word` ends in a path or a macro's value.
fn has_open_value(previous: Option<&str>, word: &str) -> bool {
    let bare = previous.and_then(|it| flag_with_value(it).filter(|(flag, _)| *flag == it));
    let attached = || flag_with_value(word).filter(|(flag, _)| *flag != word);
    match bare.or_else(attached) {
        Some((_, Flag::IncludeDir | Flag::Prelude)) => true,
        Some((_, Flag::Define)) => word.contains(['=', '(']),
        Some((_, Flag::Undefine)) | None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(items: &[&str], expected: &[&str]) {
        let items: Vec<String> = items.iter().map(|it| it.to_string()).collect();
        assert_eq!(split(&items).0, expected);
    }

    #[test]
    fn an_item_holds_several_options_or_half_of_one() {
        check(&["-DA -D B=1  -w", "-I", "inc", ""], &["-DA", "-D", "B=1", "-w", "-I", "inc"]);
    }

    #[test]
    fn a_path_keeps_its_spaces_however_it_is_written() {
        check(&[r#"-I "/my  inc" -w"#], &["-I", "/my  inc", "-w"]);
        check(&["-I '/my inc'", "-I'/a b'"], &["-I", "/my inc", "-I/a b"]);
        check(&["-I", "/my  inc"], &["-I", "/my  inc"]);
        check(&["-I/it's - mine -w"], &["-I/it's - mine", "-w"]);
        check(&[r#"-I "C:\my inc\" -w"#], &["-I", r"C:\my inc\", "-w"]);
        check(&["-I${workspaceFolder:a -b}/x"], &["-I${workspaceFolder:a -b}/x"]);
    }

    #[test]
    fn a_value_arrives_unchanged() {
        check(&["-DTAPS={1, -2}", "-DC='a'"], &["-DTAPS={1, -2}", "-DC='a'"]);
        check(&["-DT=unsigned int -DF(a, b)=a+b"], &["-DT=unsigned int", "-DF(a, b)=a+b"]);
        check(&[r#"-DS=\"hi\" -DT="long long""#], &[r#"-DS="hi""#, "-DT=long long"]);
    }

    #[test]
    fn an_unclosed_quote_is_reported() {
        assert!(split(&["-I \"inc".to_owned()]).1[0].contains("unclosed quote"));
    }

    proptest::proptest! {
        #[test]
        fn any_text_gives_words_or_a_message(item in r#"(-I|-D|-|\$\{|[ "'\\=(}aé\n])*"#) {
            let words = split(&[item]).0;
            let mut options = crate::BuildOptions::default();
            options.add(words, std::path::Path::new("/"));
            proptest::prop_assert!(options.to_arguments().iter().all(|it| !it.contains('\n')));
        }
    }
}

//! Puts the user's text into Markdown so that it stays text.

/// A block of OpenCL C, which no backticks inside it can end.
pub fn code_block(code: &str) -> String {
    let fence = "`".repeat(longest_backticks(code).max(2) + 1);
    format!("{fence}opencl\n{code}\n{fence}")
}

/// A comment's prose. Its lines stay apart, and only what it puts in backticks is formatted.
pub fn prose(text: &str) -> String {
    let mut markdown = String::new();
    for paragraph in text.split("\n\n").filter(|it| !it.trim().is_empty()) {
        let lines: Vec<String> = paragraph.trim().lines().map(|it| line(it.trim())).collect();
        markdown += if markdown.is_empty() { "" } else { "\n\n" };
        markdown += &lines.join("  \n");
    }
    markdown
}

fn line(text: &str) -> String {
    let pieces: Vec<&str> = text.split('`').collect();
    let is_paired = pieces.len() % 2 == 1 && !text.contains("``");
    if !is_paired {
        return escape(text);
    }
    let piece = |(index, piece): (usize, &&str)| match index % 2 {
        0 => escape(piece),
        _ => format!("`{piece}`"),
    };
    pieces.iter().enumerate().map(piece).collect()
}

/// Marks that mean nothing where they stand are left alone, for editors that show Markdown's source.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for (index, character) in text.char_indices() {
        let starts_block = || index > 0 && text[..index].bytes().all(|it| it.is_ascii_digit());
        let is_markup = match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '$' => true,
            '#' | '-' | '+' | '=' => index == 0,
            '.' | ')' => starts_block(),
            _ => false,
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn longest_backticks(text: &str) -> usize {
    text.split(|it| it != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_makes_no_link_image_or_heading() {
        assert_eq!(
            prose("# a*b*c\n![x](y) <b> `p[i]`\n\n    1. `odd"),
            "\\# a\\*b\\*c  \n!\\[x\\](y) \\<b\\> `p[i]`\n\n1\\. \\`odd"
        );
        assert_eq!(code_block("\"```\""), "````opencl\n\"```\"\n````");
    }
}

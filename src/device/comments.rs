//! PTX and HSAIL both have C's two kinds of comment.

pub fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    while let Some((before, after)) = text.split_once('/') {
        code.extend([before, " "]);
        text = match after.split_at_checked(1) {
            Some(("/", comment)) => comment.split_once('\n').unwrap_or_default().1,
            Some(("*", comment)) => comment.split_once("*/").unwrap_or_default().1,
            _ => after,
        };
    }
    code + text
}

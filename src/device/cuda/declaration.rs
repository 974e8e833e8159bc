//! Reads how many bytes of parameters a PTX entry declares.
//!
//! `cuLaunchKernel` refuses a buffer with padding after the last parameter, and only drivers from CUDA 12.4 on can be
//! asked where that ends.

use crate::device::comments::without_comments;

/// `None` if the text is not understood, as when it is a binary or uses macros.
pub fn parameter_bytes(text: &str, entry: &str) -> Option<usize> {
    let code = without_comments(text);
    let after_name = code.split(".entry").skip(1).find_map(|rest| {
        let rest = rest.trim_start().strip_prefix(entry)?;
        rest.starts_with(|next: char| next.is_whitespace() || "({".contains(next)).then_some(rest)
    })?;
    let Some(list) = after_name.trim_start().strip_prefix('(') else { return Some(0) };
    let mut declarations = list.split_once(')')?.0.split(',').filter(|declaration| !declaration.trim().is_empty());
    declarations.try_fold(0usize, |end, declaration| {
        let (bytes, alignment) = measure(declaration)?;
        end.checked_next_multiple_of(alignment)?.checked_add(bytes)
    })
}

/// The size and alignment of `.param [.align N] .type [.ptr ...] name[[count]]`.
fn measure(declaration: &str) -> Option<(usize, usize)> {
    let (head, count) = match declaration.split_once('[') {
        Some((head, rest)) => (head, rest.split_once(']')?.0.trim().parse().ok()?),
        None => (declaration, 1usize),
    };
    // An alignment after `.ptr` is that of what the pointer leads to.
    let mut words = head.split(|letter: char| letter == '.' || letter.is_whitespace()).filter(|word| !word.is_empty());
    let (mut alignment, mut element) = (1, None);
    while let Some(word) = words.next().filter(|&word| word != "ptr") {
        match word {
            "param" => {}
            "align" => alignment = words.next()?.parse().ok()?,
            _ if element.is_none() => {
                element = Some(word.strip_prefix(['b', 'u', 's', 'f'])?.parse::<usize>().ok()? / 8)
            }
            _ => {}
        }
    }
    Some((element?.checked_mul(count)?, element?.max(alignment)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_aligned_and_the_last_is_not_padded() {
        let bytes = |list: &str| parameter_bytes(&format!(".visible .entry f{list}\n{{ ret; }}"), "f");
        assert_eq!(bytes("(.param .u64 a, .param .s16 b)"), Some(10));
        assert_eq!(bytes(" (.param .u8 a,\n\t.param .f64 b, .param.f32 b8)"), Some(20));
        assert_eq!(bytes("(.param .u8 a, .param .align 16 .b8 b[ 20 ])"), Some(36));
        assert_eq!(bytes("(.param .u32 a, .param .u64 .ptr.global.align 32 b)"), Some(16));
        assert_eq!([bytes("()"), bytes("")], [Some(0); 2]);
        assert_eq!([bytes("(.param .texref a)"), bytes("(.param .b8 a[N])"), bytes("(.param .b0 a[")], [None; 3]);
    }

    #[test]
    fn comments_and_other_entries_are_passed_over() {
        let text = "// .entry f(.param .u8 a)\n.entry f2(.param .u64 a) {}\n.entry f(/* a), */ .param .u32 a) {}";
        assert_eq!([parameter_bytes(text, "f"), parameter_bytes(text, "g")], [Some(4), None]);
    }
}

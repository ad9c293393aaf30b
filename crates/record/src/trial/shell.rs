//! Quoting for a POSIX shell.

use std::ffi::OsStr;

/// The text as one word that `sh` takes literally.
///
/// The line is shown on a terminal and written as JSON, so a byte that is not printable UTF-8 is
/// made by `printf`. A newline stays as it is, since `$(…)` would drop it.
pub(super) fn quote(text: impl AsRef<OsStr>) -> String {
    let bytes = text.as_ref().as_encoded_bytes();
    // zsh expands a word that begins with `=`.
    if bytes.first().is_some_and(|&first| first != b'=') && bytes.iter().all(is_plain) {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    let mut word = String::from("'");
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character == '\'' {
                word += r"'\''";
            } else if is_printable(character) {
                word.push(character);
            } else {
                word += &by_printf(character.to_string().as_bytes());
            }
        }
        if !chunk.invalid().is_empty() {
            word += &by_printf(chunk.invalid());
        }
    }
    word + "'"
}

/// The same for the first word, which must not pass for an assignment or a keyword.
pub(super) fn quote_program(name: &OsStr) -> String {
    const KEYWORDS: [&str; 4] = ["time", "select", "function", "coproc"];
    let word = quote(name);
    if !word.starts_with('\'') && (word.contains('=') || KEYWORDS.contains(&word.as_str())) {
        return format!("'{word}'");
    }
    word
}

/// A value of `text`, and then of whatever the variable holds when the line is run.
pub(super) fn before_variable(text: &str, separator: &str, name: &str) -> String {
    if needs_no_escape(text) && separator == " " {
        return format!("\"{text} ${{{name}-}}\"");
    }
    let separator = if separator == "," { separator.to_owned() } else { quote(separator) };
    format!("{}${{{name}:+{separator}\"${name}\"}}", quote(text))
}

fn needs_no_escape(text: &str) -> bool {
    text.bytes().all(|byte| is_plain(&byte) || b" *".contains(&byte))
}

fn is_plain(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_./=:,+@%".contains(byte)
}

/// The two ranges break a line or reorder it.
fn is_printable(character: char) -> bool {
    character == '\n'
        || !character.is_control()
            && !matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// For the middle of a word in single quotes.
fn by_printf(bytes: &[u8]) -> String {
    let escapes: String = bytes.iter().map(|byte| format!("\\{byte:03o}")).collect();
    format!("'\"$(printf '{escapes}')\"'")
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::ffi::OsStrExt;
    use std::process::Command;

    use super::*;

    fn printed(script: &str, value: Option<&str>) -> Vec<u8> {
        let mut command = Command::new("sh");
        command.env_remove("V").envs(value.map(|value| ("V", value)));
        command.args(["-uc", script]).output().unwrap().stdout
    }

    #[test]
    fn sh_reads_back_every_byte() {
        let every_byte: Vec<u8> = (1..=255).collect();
        let odd = ["", "a b", "it's", "$(id) `id` *", "end\n\n", "~", "é\u{202e}\t", "#", "\\"];
        for word in odd.map(str::as_bytes).into_iter().chain([&every_byte[..]]) {
            let quoted = quote(OsStr::from_bytes(word));
            assert!(quoted.chars().all(is_printable));
            assert_eq!(printed(&format!("printf '%s|' {quoted}"), None), [word, b"|"].concat());
        }
        assert_eq!(quote_program("a=b".as_ref()), "'a=b'");
    }

    #[test]
    fn a_variable_keeps_what_it_held() {
        for (text, separator) in [("-a b*", " "), ("\"-a=$x y\"", " "), ("-a", ",")] {
            let script = format!("V={}; printf %s \"$V\"", before_variable(text, separator, "V"));
            assert_eq!(printed(&script, None).trim_ascii_end(), text.as_bytes());
            let joined = format!("{text}{separator}-u  '*'");
            assert_eq!(printed(&script, Some("-u  '*'")), joined.as_bytes());
        }
    }
}

//! Pulls values from JSON of any size and depth, with no document tree.
//!
//! ```text
//! json.object()?;
//! while let Some(key) = json.key()? {
//!     match key {
//!         b"name" => name = json.string()?.map(str::to_owned),
//!         b"ids" => json.each_item(|json| Ok(ids.extend(json.unsigned()?)))?,
//!         _ => {}
//!     }
//! }
//! ```
//!
//! A value that is not asked for is skipped. So is one of another type than was asked for, which
//! gives `None`. Producers' slips are accepted: a comma before a closing bracket, `NaN` and
//! `Infinity`, and a key with no value.

mod reader;
mod scanner;
mod sniff;
mod start;

pub(crate) use reader::{Json, Kind};
pub(crate) use sniff::{has_path, may_go_on};
pub(crate) use start::starts_with_document;

#[cfg(test)]
mod tests {
    use jitlens_model::{Builder, LossKind, limits};

    use super::*;

    /// The strings under `"names"`, and the kinds of loss.
    fn names(mut text: &[u8]) -> (Vec<String>, Vec<LossKind>) {
        let (mut names, mut out) = (Vec::new(), Builder::new("test"));
        let mut json = Json::new(&mut text).unwrap();
        let outcome = json.field("names", |json| {
            json.each_item(|json| json.string().map(|name| names.extend(name.map(str::to_owned))))
        });
        json.finish(outcome, true, &mut out).unwrap();
        (names, out.profile().losses.iter().map(|loss| loss.kind).collect())
    }

    #[test]
    fn escapes_are_undone_and_bad_text_is_replaced() {
        let text = b"{\"names\":[\"a\\\"\\n\\u00e9\\ud83d\\ude00\", \"\\ud83d!\", \"\xff\"]}";
        assert_eq!(names(text).0, ["a\"\né😀", "\u{fffd}!", "\u{fffd}"]);
    }

    #[test]
    fn a_title_a_fence_and_producers_slips_are_no_loss() {
        let text =
            b"[1] My run\n```json\n{\"a\":[{\"Children\"}, NaN,],\n\"names\" : [\"x\", 1]}\n```\n";
        assert_eq!(names(text), (vec!["x".to_owned()], vec![]));
    }

    #[test]
    fn a_cut_is_told_from_damage() {
        let text = br#"{"a":{"b":[true,-1.5e3]},"names":["x\u0041","y"]}"#;
        for end in 1..text.len() {
            assert_eq!(names(&text[..end]).1, [LossKind::Cut], "{end}");
        }
        assert_eq!(
            names(br#"{"names":["x" "y"]}"#),
            (vec!["x".to_owned()], vec![LossKind::Malformed])
        );
        assert_eq!(names(br#"{"names":[]}{"names":[]}"#).1, [LossKind::Malformed]);
    }

    #[test]
    fn a_token_may_be_longer_than_the_window() {
        let long = "ab\\\\".repeat(100_000);
        assert_eq!(
            names(format!(r#"{{"{long}" :1,"names":["{long}"]}}"#).as_bytes()).0,
            ["ab\\".repeat(100_000)]
        );
    }

    #[test]
    fn nesting_is_refused_only_past_the_limit() {
        let skip = |depth| {
            Json::new(&mut ["[".repeat(depth), "]".repeat(depth)].concat().as_bytes())?.skip()
        };
        assert!(skip(limits::NESTING).is_ok());
        assert_eq!(skip(limits::NESTING + 1).unwrap_err().kind(), jitlens_model::ErrorKind::Limit);
    }

    #[test]
    fn a_path_is_of_keys_and_not_of_text() {
        assert!(has_path(br#"{"x":1,"nodes":[{"id":1,"callFrame":{"#, &["nodes", "callFrame"]));
        assert!(!has_path(br#"{"x":"\"nodes\":","y":{"nodes":1}}"#, &["nodes"]));
        assert!(!has_path(br#"main;{"nodes":1} 3"#, &["nodes"]));
    }
}

//! Keeps the passwords and query values of input URLs out of everything that a job writes.

use xxhash_rust::xxh3::xxh3_64;

const HIDDEN: &str = "hidden-";

/// Returns a URL without its user name, password, query and fragment. Text that has no scheme is returned as it is.
///
/// It works on the text, so that a URL that does not parse loses its secrets too.
pub fn without_secrets(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text.into() };
    // A password that holds `/`, `?` or `#` unescaped ends the authority early, and then the URL rarely parses.
    let is_valid = url::Url::parse(text).is_ok();
    let authority_end = rest.find(['/', '?', '#']).filter(|_| is_valid).unwrap_or(rest.len());
    let (user, rest) = rest.split_at(rest[..authority_end].rfind('@').map_or(0, |at| at + 1));
    if user.contains('?') {
        // The `@` may belong to the query, so nothing after it is safe to show.
        return format!("{scheme}://{HIDDEN}{:08x}", xxh3_64(text.as_bytes()) as u32);
    }
    let rest = rest.split('#').next().unwrap_or_default();
    let is_hidden = |query: &str| query.strip_prefix(HIDDEN).is_some_and(|hash| u32::from_str_radix(hash, 16).is_ok());
    match rest.split_once('?').filter(|(_, query)| !is_hidden(query)) {
        // The hash keeps apart URLs that differ only in their queries.
        Some((path, query)) => format!("{scheme}://{path}?{HIDDEN}{:08x}", xxh3_64(query.as_bytes()) as u32),
        None => format!("{scheme}://{rest}"),
    }
}

/// Does the same for every URL in a message that another library wrote.
pub fn text_without_secrets(text: &str) -> String {
    let clean = |word: &str| {
        let url = word.trim_end_matches(|c: char| c.is_whitespace() || c == '\'');
        without_secrets(url) + &word[url.len()..]
    };
    text.split_inclusive(char::is_whitespace).map(clean).collect()
}

#[cfg(test)]
mod tests {
    use super::without_secrets;

    #[test]
    fn no_spelling_of_a_url_keeps_its_secret() {
        for url in [
            "https://user:hunter2@dumps.example/a.warc",
            "https://user:hunter2@dumps.example:99999/a.warc",
            "https://user:hun/ter2@dumps.example/a.warc",
            "https://dumps.example/a.warc?anything=hunter2",
            "https://dumps.example:99999/a.warc?mail=a@hunter2",
            "https://dumps.example/a.warc#hunter2",
            "ftp://hunter2@dumps.example/a.warc",
        ] {
            let shown = without_secrets(url);
            assert!(!shown.contains("hun") && !shown.contains("ter2"), "{shown}");
            assert_eq!(without_secrets(&shown), shown);
        }
        assert_ne!(without_secrets("http://a.example/?n=1"), without_secrets("http://a.example/?n=2"));
        assert_eq!(without_secrets("http://a.example/x@y.warc"), "http://a.example/x@y.warc");
    }
}

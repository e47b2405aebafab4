//! Tells a whole User-Agent header from a crawler's name.

use anyhow::Result;

use super::catalogue;
use crate::{error::usage, text::quoted};

/// Fails for a whole header, which would be judged as `Mozilla`. The message suggests the name that was meant.
pub fn refuse_header(text: &str) -> Result<()> {
    let lower = text.trim().to_ascii_lowercase();
    if !(lower.starts_with("mozilla/") || lower.starts_with("user-agent:") || lower.contains('(')) {
        return Ok(());
    }
    let is_product = |word: &&str| word.starts_with(char::is_alphabetic) && !word.contains([':', '@']);
    let words = text.split([' ', ';', '(', ')', ',']).filter(is_product);
    let words: Vec<_> = words.filter_map(|word| word.split('/').next()).collect();
    let is_known = |word: &&&str| catalogue().iter().any(|known| known.name.eq_ignore_ascii_case(word));
    let sounds_right =
        |word: &&&str| ["bot", "spider", "crawl"].iter().any(|part| word.to_ascii_lowercase().contains(part));
    let after_compatible = || words.iter().skip_while(|word| **word != "compatible").nth(1);
    let guess = words.iter().find(is_known).or_else(|| words.iter().find(sounds_right)).or_else(after_compatible);
    let guess = guess.or(words.first().filter(|word| !word.eq_ignore_ascii_case("mozilla")));
    let advice = guess.map_or("give the crawler's own name alone".into(), |name| {
        format!("give the name alone: {}", quoted(name.as_bytes()))
    });
    Err(usage!("{} is a whole User-Agent header, which no robots.txt names; {advice}", quoted(text.as_bytes())))
}

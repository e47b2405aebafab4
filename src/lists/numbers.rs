//! Ranks and weights as spreadsheets write them, in any country.

use crate::text::quoted;

const HEAVIEST: f64 = 1e12;
/// How spreadsheets, pandas and R write that there is no value.
const MISSING: [&str; 7] = ["", "nan", "na", "n/a", "#n/a", "null", "none"];

/// Digits, perhaps in groups of three, or with the `.0` that a data frame adds.
pub fn whole_number(text: &[u8]) -> Option<u64> {
    let text = str::from_utf8(text).ok()?;
    let text = text.strip_suffix(".0").unwrap_or(text);
    let groups: Vec<_> = text.split([',', '.', ' ', '\'', '\u{A0}', '\u{202F}']).collect();
    groups[1..].iter().all(|group| group.len() == 3).then(|| groups.concat().parse().ok())?
}

/// A missing weight is 0. Where `is_point_unsure`, as in a file with semicolons, a point may group thousands.
pub fn weight_in(text: &[u8], is_point_unsure: bool) -> Result<f64, String> {
    let written = str::from_utf8(text).unwrap_or("?");
    if let Ok(whole) = written.parse::<u32>() {
        return Ok(whole.into());
    }
    let (number, scale) = written.strip_suffix('%').map_or((written, 1.0), |number| (number.trim(), 0.01));
    // With both a point and a comma, the first of them groups thousands.
    let grouping = number.chars().find(|c| ".,".contains(*c)).filter(|_| number.contains('.') && number.contains(','));
    let number = number.replace(|c: char| c.is_whitespace() || c == '\'' || Some(c) == grouping, "");
    let is_unsure = |mark: &str| mark == "," || is_point_unsure;
    let weight = match number
        .match_indices(['.', ','])
        .next()
        .map(|(at, mark)| (&number[..at], mark, &number[at + 1..]))
    {
        _ if MISSING.iter().any(|missing| number.eq_ignore_ascii_case(missing)) => Some(0.0),
        None => number.parse().ok(),
        Some((_, mark, rest)) if rest.contains(mark) => whole_number(number.as_bytes()).map(|whole| whole as f64),
        Some((whole, mark, decimals))
            if is_unsure(mark) && decimals.len() == 3 && whole != "0" && grouping.is_none() =>
        {
            return Err(format!(
                "the `{mark}` in the weight {} may mark decimals or thousands: leave it out, or add a fourth decimal",
                quoted(text)
            ));
        }
        Some((whole, _, decimals)) => format!("{whole}.{decimals}").parse().ok(),
    };
    let weight = weight.filter(|weight| (0.0..=HEAVIEST).contains(weight));
    weight
        .map(|weight| weight * scale)
        .ok_or_else(|| format!("the weight {} is not a number from 0 to 1e12", quoted(text)))
}

/// Weights are added as whole numbers of this fraction, because sums of floats depend on their order.
const WEIGHT_UNITS: f64 = (1_u64 << 60) as f64;

pub fn weight_units(weight: f64) -> u128 {
    (weight * WEIGHT_UNITS) as u128
}

/// Returns a sum of weights to twelve digits, which hides the rounding of its units.
pub fn weight_of(units: u128) -> f64 {
    let weight = units as f64 / WEIGHT_UNITS;
    if weight.fract() == 0.0 { weight } else { format!("{weight:.11e}").parse().unwrap_or(weight) }
}

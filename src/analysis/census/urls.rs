//! The table `urls`.

use super::Worker;
use crate::{
    address::key::{NO_HOST, Variant},
    analysis::{
        join::UrlCounts,
        site::{Site, evaluate},
    },
    evaluate::{UrlAnswer, UrlMatcher},
    lists,
    robots::Verdict,
    sort::Record,
    tables::{
        Encoded, RowBuffers, Table, Text, Word,
        schema::{UrlAnswerCells, UrlCells, UrlRow},
    },
};

/// The verdict on a row of the URL list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum UrlVerdict {
    Allowed,
    Disallowed,
    Unknown,
    InvalidUrl,
}

#[inline]
pub(super) fn answer_cells(answer: UrlAnswer) -> UrlAnswerCells {
    let (line, rule) = answer.rule.unzip();
    UrlAnswerCells {
        verdict: answer.verdict.name().into(),
        basis: answer.basis.name().into(),
        line,
        rule: Text(rule.unwrap_or_default()),
    }
}

const INVALID: UrlAnswerCells =
    UrlAnswerCells { verdict: Word(b"invalid_url"), basis: Word(b""), line: None, rule: Text(b"") };

impl Worker<'_> {
    pub(super) fn urls_of_origin(
        &mut self,
        site: &Site,
        variant: Variant,
        urls: &[Record],
        counts: &mut UrlCounts,
        rows: &mut RowBuffers,
    ) {
        let (shared, history, is_valid) = (self.shared, &site.histories[0], site.prefix != NO_HOST);
        let (analysis, questions) = (shared.analysis, shared.analysis.questions.count());
        let chosen = site.candidates_for_urls(history, variant).choose_current(history, &mut self.evaluator);
        let mut matcher = UrlMatcher::new(evaluate(history, chosen.as_ref(), &mut self.evaluator));
        chosen
            .as_ref()
            .filter(|_| analysis.is_about_urls_only)
            .inspect(|chosen| self.counts.provenance.count(&chosen.resolution));
        counts.resize(history.len() * questions, [0; 2]);
        let origin_counts = chosen.map_or(&mut [][..], |chosen| &mut counts[chosen.origin * questions..]);
        let origin_length = site.origin_text(variant, &mut self.origin);
        let (mut url, mut others) = (Encoded::empty(analysis.output.format), Encoded::empty(analysis.output.format));
        for listed in urls.iter().map(lists::UrlRow::of) {
            matcher.try_url(listed.rest, &analysis.questions.dialects);
            let verdict = |question| match matcher.verdict(question) {
                _ if !is_valid => UrlVerdict::InvalidUrl,
                Verdict::Allowed => UrlVerdict::Allowed,
                Verdict::Disallowed => UrlVerdict::Disallowed,
                Verdict::Partial | Verdict::Unknown => UrlVerdict::Unknown,
            };
            for (question, verdict) in (0..questions).map(|question| (question, verdict(question) as usize)) {
                self.counts.urls[question][verdict] += 1;
                if let Some(count) = origin_counts.get_mut(question).and_then(|counts| counts.get_mut(verdict)) {
                    *count += 1;
                }
            }
            rows.add_keyed(
                Table::Urls,
                |key| key.extend(listed.row.to_be_bytes()),
                |rows| {
                    url.set(&UrlCells {
                        row: Some(listed.row),
                        url: Text(listed.url(&mut self.origin, origin_length)),
                    });
                    others.clear();
                    listed.other_cells().take(analysis.urls.columns.len()).for_each(|cell| others.push(&Text(cell)));
                    for (index, question) in shared.question_cells.iter().enumerate() {
                        if shared.only.is_empty() || shared.only.contains(&verdict(index)) {
                            let answer = if is_valid { answer_cells(matcher.answer(index)) } else { INVALID };
                            rows.push_with(&UrlRow { url: &url, question, answer }, &others);
                        }
                    }
                },
            );
        }
    }
}

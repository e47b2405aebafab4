//! The table `urls`.

use super::Worker;
use crate::{
    address::key::{NO_HOST, Variant},
    analysis::{
        add_each,
        join::UrlCounts,
        site::{Candidates, Site, evaluate},
    },
    evaluate::{UrlAnswer, UrlMatcher},
    lists,
    robots::Verdict,
    sort::Record,
    tables::{
        Encoded, Format, RowBuffers, Table, Text, Url, Word,
        schema::{DetailedUrlRow, UrlAnswerCells, UrlCells, UrlDetailCells, UrlRow},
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

/// The cells of the last URL.
pub(super) struct UrlBuffers {
    url: Encoded<UrlCells<'static>>,
    /// Most URLs of an origin are decided by the same rule as the one before, or by none. So each question has its last
    /// answer there, if it has had one, and the line of the rule behind it.
    answers: Vec<(Option<Option<u32>>, Encoded<UrlAnswerCells<'static>>)>,
    others: Encoded<Text<'static>>,
}

impl UrlBuffers {
    pub fn new(format: Format, questions: usize) -> Self {
        let answers = (0..questions).map(|_| (None, Encoded::empty(format))).collect();
        Self { url: Encoded::empty(format), answers, others: Encoded::empty(format) }
    }
}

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
        let chosen = Candidates::for_urls(history, variant, site.per).choose_current(history, &mut self.evaluator);
        let evaluation = evaluate(history, chosen.as_ref(), &mut self.evaluator);
        let mut matcher = UrlMatcher::new(evaluation.clone());
        chosen
            .as_ref()
            .filter(|_| analysis.is_about_urls_only)
            .inspect(|chosen| self.counts.provenance.count(&chosen.resolution));
        let first_count = counts.verdicts.len();
        if is_valid {
            counts.origins.push(variant);
            counts.verdicts.resize(first_count + questions, [0; 3]);
        }
        let origin_counts = &mut counts.verdicts[first_count..];
        site.origin_text(variant, &mut self.origin);
        let UrlBuffers { url, answers, others } = &mut self.url_buffers;
        answers.iter_mut().for_each(|(line, _)| *line = None);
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
                    let [start, end] = listed.url(&self.origin);
                    url.set(&UrlCells { row: Some(listed.row), url: Url(start, end) });
                    others.clear();
                    listed.other_cells().take(analysis.urls.columns.len()).for_each(|cell| others.push(&Text(cell)));
                    for (index, (question, (line, answer))) in
                        shared.question_cells.iter().zip(&mut *answers).enumerate()
                    {
                        if !shared.options.only.is_empty() && !shared.options.only.contains(&verdict(index)) {
                            continue;
                        }
                        if line.replace(matcher.line(index)) != Some(matcher.line(index)) {
                            answer.set(&if is_valid { answer_cells(matcher.answer(index)) } else { INVALID });
                        }
                        let row = UrlRow { url, question, answer };
                        if shared.options.has_url_details {
                            let origin = Text(if is_valid { &self.origin } else { b"" });
                            let details = UrlDetailCells {
                                origin,
                                crawl_delay: evaluation.answers[index].crawl_delay.map(|it| it.seconds),
                            };
                            rows.push_with(&DetailedUrlRow { row, details }, others);
                        } else {
                            rows.push_with(&row, others);
                        }
                    }
                },
            );
        }
        if let Some(chosen) = chosen {
            counts.by_captured.resize(history.len() * questions, [0; 3]);
            add_each(counts.by_captured[chosen.origin * questions..].as_flattened_mut(), origin_counts.as_flattened());
        }
    }
}

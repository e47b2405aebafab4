//! The table `paths`: on how many hosts each tried path is disallowed.
//!
//! A count for each path and question would not fit in every worker's memory. But most questions share a policy, so
//! refusals are counted for each block of 64 paths and each set of questions that has shared one.

use anyhow::Result;

use crate::{
    analysis::{Analysis, add_each},
    evaluate::{Evaluation, Questions},
    robots::Verdict,
    simd::ones,
    sort::{Counter, Fields, Sorter, each_total},
    tables::{
        RowBuffers, Text,
        schema::{EncodedQuestion, PathRow},
    },
};

const BLOCK: usize = 64;

/// For each question, the hosts on which every path is unknown, and those on which every path is disallowed.
pub(super) struct PathTotals(Vec<[u64; 2]>);

pub(super) struct PathCounter<'a> {
    pub totals: PathTotals,
    /// A key is the number of a block, and then one bit for each question.
    refusals: Counter<'a, BLOCK>,
    key: Vec<u8>,
}

impl<'a> PathCounter<'a> {
    pub fn new(refusals: Counter<'a, BLOCK>, questions: &Questions) -> Self {
        Self {
            totals: PathTotals::new(questions),
            refusals,
            key: vec![0; size_of::<u32>() + questions.count().div_ceil(8)],
        }
    }

    pub fn count(&mut self, evaluation: &Evaluation, paths: u64) {
        for (answer, [unknown, disallowed]) in evaluation.answers.iter().zip(&mut self.totals.0) {
            match answer.policy {
                Some(policy) => *disallowed += u64::from(evaluation.policies[policy as usize].refused_paths == paths),
                None if answer.verdict == Verdict::Unknown => *unknown += 1,
                None => *disallowed += u64::from(answer.verdict == Verdict::Disallowed),
            }
        }
        for (policy, _) in
            (0..).zip(&evaluation.policies).filter(|(_, policy)| (1..paths).contains(&policy.refused_paths))
        {
            for (byte, answers) in self.key[size_of::<u32>()..].iter_mut().zip(evaluation.answers.chunks(8)) {
                *byte =
                    answers.iter().rev().fold(0, |bits, answer| bits << 1 | u8::from(answer.policy == Some(policy)));
            }
            for (block, &refused) in
                (0_u32..).zip(evaluation.refusals(policy as usize)).filter(|(_, refused)| **refused != 0)
            {
                self.key[..size_of::<u32>()].copy_from_slice(&block.to_be_bytes());
                self.refusals.add(&self.key, |counts| ones(refused).for_each(|path| counts[path] += 1));
            }
        }
    }
}

impl PathTotals {
    pub fn new(questions: &Questions) -> Self {
        Self(vec![[0; 2]; questions.count()])
    }

    pub fn add(&mut self, other: Self) {
        add_each(self.0.as_flattened_mut(), other.0.as_flattened());
    }

    pub fn write(
        &self,
        refusals: Sorter,
        hosts: u64,
        analysis: &Analysis,
        questions: &[EncodedQuestion],
        rows: &mut RowBuffers,
    ) -> Result<()> {
        let (mut blocks, mut by_question) =
            (analysis.paths.chunks(BLOCK).enumerate().peekable(), vec![[0; BLOCK]; questions.len()]);
        let mut write_until = |end: usize, by_question: &mut [[u64; BLOCK]]| {
            while let Some((_, paths)) = blocks.next_if(|(block, _)| *block < end) {
                for (index, path) in paths.iter().enumerate() {
                    for ((question, &[unknown, everywhere]), counts) in questions.iter().zip(&self.0).zip(&*by_question)
                    {
                        let disallowed = everywhere + counts[index];
                        rows.push(&PathRow {
                            path: Text(&path.text),
                            question,
                            allowed: hosts - disallowed - unknown,
                            disallowed,
                            unknown,
                        });
                    }
                }
                by_question.fill([0; BLOCK]);
            }
        };
        each_total(&refusals.into_runs()?, &analysis.output.runtime, |key, counts: [u64; BLOCK]| {
            let mut key = Fields(key);
            write_until(u32::from_be_bytes(key.array()) as usize, &mut by_question);
            for (first, &bits) in (0..).step_by(8).zip(key.0) {
                ones(bits.into()).for_each(|question| add_each(&mut by_question[first + question], &counts));
            }
            Ok(())
        })?;
        write_until(usize::MAX, &mut by_question);
        Ok(())
    }
}

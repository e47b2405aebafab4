//! The rules of a file as one dialect reads them.
//!
//! A policy is the set of groups that one name obeys. Most names share a policy, so each policy is judged only once.

use hashbrown::HashTable;
use xxhash_rust::const_xxh3;

use super::{
    AgentNames, DecidingRule, Dialect, GroupBasis, Matcher, Path, ROBOTS_PATH, Rule, Span, StepBudget, Tokens, Verdict,
    agent::WILDCARD,
    groups::{CrawlDelay, Group, Groups, Member},
    heap_bytes, verdict,
};
use crate::simd;

const WILDCARD_HASH: u64 = const_xxh3::xxh3_64(WILDCARD);

/// Identifies a policy within its rule set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PolicyId(u32);

impl PolicyId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
struct Policy {
    /// A range of `RuleSet::group_lists`.
    groups: Span,
    verdict: Verdict,
    closing_line: Option<u32>,
}

/// A distinct name of the file.
#[derive(Clone, Copy)]
struct Named {
    hash: u64,
    name: Span,
    members: Span,
    policy: PolicyId,
}

/// What a file tells one agent.
#[derive(Clone, Copy, Debug)]
pub struct GroupChoice {
    pub basis: GroupBasis,
    pub policy: Option<PolicyId>,
    /// `Unknown` when the file is too complex to tell.
    pub verdict: Verdict,
    /// The line of the rule that closes the host, by disallowing a path that only catch-all patterns match.
    pub closing_line: Option<u32>,
    pub crawl_delay: Option<CrawlDelay>,
    members: Span,
}

#[derive(Default)]
pub struct RuleSet {
    pub(super) dialect: Dialect,
    file: Groups,
    /// Sorted by hash.
    named: Vec<Named>,
    /// One bit for each hash in `named`, since most agents that ask are not among them.
    hash_bits: u64,
    wildcard: Option<GroupChoice>,
    policies: Vec<Policy>,
    group_lists: Vec<u32>,
    /// The policies of several groups.
    policy_of_list: HashTable<(u64, PolicyId)>,
    matcher: Matcher,
    scratch: Vec<u8>,
}

impl RuleSet {
    /// Returns a rule set that answers about URLs but has no verdicts on the host, in no more memory than it needs.
    pub(super) fn for_urls(&mut self, tokens: &Tokens, dialect: Dialect) -> Self {
        self.read(tokens, dialect, false);
        let Self { file, named, hash_bits, wildcard, policies, group_lists, .. } = self;
        Self {
            dialect,
            file: file.clone(),
            named: named.clone(),
            hash_bits: *hash_bits,
            wildcard: *wildcard,
            policies: policies.clone(),
            group_lists: group_lists.clone(),
            ..Self::default()
        }
    }

    pub(super) fn read(&mut self, tokens: &Tokens, dialect: Dialect, judges_host: bool) {
        self.dialect = dialect;
        self.file.read(tokens, dialect);
        self.gather_names();
        self.hash_bits = self.named.iter().fold(0, |bits, named| bits | 1 << (named.hash % 64));
        let wildcard = self.find(WILDCARD_HASH, WILDCARD).copied();
        if judges_host {
            self.judge_policies(wildcard.map(|named| named.policy));
        }
        self.wildcard = wildcard.map(|named| self.choice(&named, GroupBasis::Wildcard));
    }

    fn gather_names(&mut self) {
        self.named.clear();
        self.policies.clear();
        self.group_lists.clear();
        self.policy_of_list.clear();
        let mut members = std::mem::take(&mut self.file.members);
        let bytes = std::mem::take(&mut self.file.bytes);
        let by_name =
            |a: &Member, b: &Member| a.hash.cmp(&b.hash).then_with(|| a.name.of(&bytes).cmp(b.name.of(&bytes)));
        members.sort_unstable_by(|a, b| by_name(a, b).then(a.line.cmp(&b.line)));
        let mut start = 0;
        for same_name in members.chunk_by(|a, b| by_name(a, b).is_eq()) {
            let first = same_name[0];
            let used = match self.dialect {
                Dialect::FirstMatch => same_name.partition_point(|member| member.group == first.group),
                _ => same_name.len(),
            };
            let policy = self.policy_for(&same_name[..used]);
            self.named.push(Named {
                hash: first.hash,
                name: first.name,
                members: Span::new(start, start + used),
                policy,
            });
            start += same_name.len();
        }
        (self.file.members, self.file.bytes) = (members, bytes);
    }

    fn policy_for(&mut self, members: &[Member]) -> PolicyId {
        let (start, first) = (self.group_lists.len(), members[0].group);
        if members.iter().all(|member| member.group == first) {
            return self.policy_of_group(first);
        }
        self.group_lists.extend(members.chunk_by(|a, b| a.group == b.group).map(|same| same[0].group));
        let list = &self.group_lists[start..];
        let hash = list.iter().fold(0, |hash: u64, &group| {
            (hash.rotate_left(26) ^ u64::from(group + 1)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        });
        let is_same =
            |&(_, id): &(u64, PolicyId)| self.policies[id.index()].groups.of(&self.group_lists).iter().eq(list);
        if let Some(&(_, id)) = self.policy_of_list.find(hash, is_same) {
            self.group_lists.truncate(start);
            return id;
        }
        let id = self.add_policy(start);
        self.policy_of_list.insert_unique(hash, (hash, id), |entry| entry.0);
        id
    }

    fn policy_of_group(&mut self, group: u32) -> PolicyId {
        self.file.groups[group as usize].policy.unwrap_or_else(|| {
            self.group_lists.push(group);
            let id = self.add_policy(self.group_lists.len() - 1);
            *self.file.groups[group as usize].policy.insert(id)
        })
    }

    /// Makes a policy of the groups listed from `start` on.
    fn add_policy(&mut self, start: usize) -> PolicyId {
        self.policies.push(Policy {
            groups: Span::new(start, self.group_lists.len()),
            verdict: Verdict::Unknown,
            closing_line: None,
        });
        PolicyId(self.policies.len() as u32 - 1)
    }

    /// Judges every policy from one budget, so that no verdict depends on which agents are asked.
    fn judge_policies(&mut self, wildcard: Option<PolicyId>) {
        let (mut matcher, mut scratch) = (std::mem::take(&mut self.matcher), std::mem::take(&mut self.scratch));
        let mut budget = StepBudget::default();
        let others = (0..self.policies.len() as u32).map(PolicyId).filter(|&id| Some(id) != wildcard);
        for id in wildcard.into_iter().chain(others) {
            let (verdict, closing_line) = verdict::of_host(self, id, &mut matcher, &mut scratch, &mut budget);
            let policy = &mut self.policies[id.index()];
            (policy.verdict, policy.closing_line) = (verdict, closing_line);
        }
        (self.matcher, self.scratch) = (matcher, scratch);
    }

    fn find(&self, hash: u64, name: &[u8]) -> Option<&Named> {
        let first = self.named.partition_point(|named| named.hash < hash);
        let mut same_hash = self.named[first..].iter().take_while(|named| named.hash == hash);
        same_hash.find(|named| named.name.of(&self.file.bytes) == name)
    }

    fn choice(&self, named: &Named, basis: GroupBasis) -> GroupChoice {
        GroupChoice {
            basis,
            policy: Some(named.policy),
            verdict: self.policies[named.policy.index()].verdict,
            closing_line: self.policies[named.policy.index()].closing_line,
            crawl_delay: named.members.of(&self.file.members).iter().find_map(|member| member.crawl_delay),
            members: named.members,
        }
    }

    /// The agent's own groups, else a fallback's, else those of `*`.
    #[inline]
    pub fn choose(&self, agent: &AgentNames) -> GroupChoice {
        for (place, name) in agent.names(self.dialect).iter().enumerate() {
            if self.hash_bits >> (name.hash % 64) & 1 != 0
                && name.hash != WILDCARD_HASH
                && let Some(named) = self.find(name.hash, &name.text)
            {
                return self.choice(named, if place == 0 { GroupBasis::Named } else { GroupBasis::Fallback });
            }
        }
        self.wildcard.filter(|_| agent.obeys_wildcard).unwrap_or(GroupChoice {
            basis: GroupBasis::NoGroup,
            policy: None,
            verdict: Verdict::Allowed,
            closing_line: None,
            crawl_delay: None,
            members: Span::default(),
        })
    }

    /// The User-agent lines behind a choice.
    pub fn lines_of(&self, choice: &GroupChoice) -> impl Iterator<Item = u32> {
        choice.members.of(&self.file.members).iter().map(|member| member.line)
    }

    /// The lower-case name under which the chosen groups were found.
    pub fn name_of(&self, choice: &GroupChoice) -> Option<&[u8]> {
        choice.members.of(&self.file.members).first().map(|member| member.name.of(&self.file.bytes))
    }

    /// Each distinct lower-case name of the file, with its own verdict.
    pub fn names(&self) -> impl Iterator<Item = (&[u8], Verdict)> {
        self.named.iter().map(|named| (named.name.of(&self.file.bytes), self.policies[named.policy.index()].verdict))
    }

    /// The lower-case name that a User-agent line's value gives.
    pub fn name_in(&self, value: &[u8]) -> Vec<u8> {
        super::agent::name_in(value, self.dialect).to_ascii_lowercase()
    }

    /// Whether a User-agent line's value means every crawler.
    pub fn is_wildcard(&self, value: &[u8]) -> bool {
        value.starts_with(WILDCARD) && super::agent::name_in(value, self.dialect) == WILDCARD
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.file.heap_bytes() + heap_bytes(&self.named) + heap_bytes(&self.policies) + heap_bytes(&self.group_lists)
    }

    /// Starts bringing what one decision needs into the processor's cache, so that those misses overlap.
    #[inline]
    pub fn prefetch(&self) {
        simd::prefetch(&self.policies[..self.policies.len().min(4)]);
        simd::prefetch(&self.group_lists[..self.group_lists.len().min(4)]);
        simd::prefetch(&self.file.groups[..self.file.groups.len().min(4)]);
        simd::prefetch(&self.file.rules[..self.file.rules.len().min(16)]);
    }

    pub fn group_count(&self) -> usize {
        self.file.groups.len()
    }

    pub fn policies(&self) -> impl ExactSizeIterator<Item = PolicyId> + use<> {
        (0..self.policies.len() as u32).map(PolicyId)
    }

    pub(super) fn groups_of(&self, policy: PolicyId) -> impl ExactSizeIterator<Item = &Group> + Clone {
        self.policies[policy.index()]
            .groups
            .of(&self.group_lists)
            .iter()
            .map(|&group| &self.file.groups[group as usize])
    }

    /// The rules of a policy, group by group.
    pub fn rules_of(&self, policy: PolicyId) -> impl ExactSizeIterator<Item = &[Rule]> + Clone {
        self.groups_of(policy).map(|group| group.rules.of(&self.file.rules))
    }

    /// Whether a policy has both Allow and Disallow rules.
    pub fn is_mixed(&self, policy: PolicyId) -> bool {
        self.groups_of(policy).any(|group| group.allows) && self.groups_of(policy).any(|group| group.disallows)
    }

    /// The rules of the file, group by group.
    pub fn rules(&self) -> impl Iterator<Item = &[Rule]> {
        self.file.groups.iter().map(|group| group.rules.of(&self.file.rules))
    }

    /// Returns the text of the file, and after it the names and the patterns that had to be normalised.
    pub fn patterns(&self) -> &[u8] {
        &self.file.bytes
    }

    /// A rule's normalised pattern, without a final `$`.
    pub fn pattern(&self, rule: &Rule) -> &[u8] {
        rule.pattern(self.patterns())
    }

    /// Equal for rules with the same pattern, and for few others.
    #[inline]
    pub fn fingerprint(&self, rule: &Rule) -> u32 {
        rule.fingerprint(self.patterns())
    }

    /// The first of `candidates` that matches every path that `rule` matches.
    #[inline]
    pub fn first_cover<'r>(
        &self,
        rule: &Rule,
        candidates: impl Iterator<Item = &'r Rule>,
        scratch: &mut Vec<u8>,
        budget: &mut StepBudget,
    ) -> Option<&'r Rule> {
        let mut likely = candidates.filter(|candidate| candidate.may_cover(rule));
        let first = likely.next()?;
        let paths = rule.general_paths(self.patterns(), scratch).map(|path| path.map(|path| self.path(path)));
        let covers = |candidate: &&Rule| {
            let mut matches = |path: &Path| {
                candidate.may_match(path) && {
                    budget.spend_on_match(self.pattern(candidate), path.bytes);
                    !budget.is_spent() && candidate.matches(self.patterns(), path.bytes)
                }
            };
            paths.iter().any(Option::is_some) && paths.iter().flatten().all(&mut matches)
        };
        std::iter::once(first).chain(likely).find(covers)
    }

    /// Prepares a normalised path for one match against this file.
    #[inline]
    pub fn path<'p>(&self, bytes: &'p [u8]) -> Path<'p> {
        if self.file.has_many_wild_rules { Path::new(bytes) } else { Path::without_pairs(bytes) }
    }

    /// The rule that decides the paths that only catch-all patterns match, if any does.
    pub fn catch_all(&self, policy: PolicyId) -> Option<DecidingRule> {
        self.decide(policy, &self.path(&[b'/', super::rule::ANYTHING]), &mut Matcher::default())
    }

    /// The rule that decides a request, if any does. With none, it is allowed.
    #[inline]
    pub fn decide(&self, policy: PolicyId, path: &Path, matcher: &mut Matcher) -> Option<DecidingRule> {
        if self.dialect != Dialect::Google && path.bytes == ROBOTS_PATH {
            return None;
        }
        matcher.winner(self, policy, path, &mut StepBudget::default())
    }
}
